//! What rendering drops from Markdown, and an agent still reads: link definitions, which serve as
//! comments, titles, words after a fence's language, and cells beyond a table's last column.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// The pieces of `source` that hold letters, and that the events of `parser` do not show.
pub(super) fn pieces<'a>(source: &'a str, parser: Parser<'a>) -> Vec<&'a str> {
    let is_word = |text: &str| !text.contains(char::is_whitespace);
    let (mut pieces, mut shown_to) = (Vec::new(), 0);
    for (event, range) in parser.into_offset_iter() {
        let is_shown = match event {
            Event::Text(_) | Event::Code(_) | Event::Html(_) | Event::InlineHtml(_) => true,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => is_word(&info),
            Event::Start(
                Tag::Link {
                    dest_url, title, ..
                }
                | Tag::Image {
                    dest_url, title, ..
                },
            ) => title.is_empty() && is_word(&dest_url),
            _ => false,
        };
        if is_shown {
            pieces.extend(source.get(shown_to..range.start));
            shown_to = shown_to.max(range.end);
        }
    }
    pieces.push(&source[shown_to..]);
    let lines = pieces.into_iter().flat_map(str::lines);
    lines
        .filter(|line| line.contains(char::is_alphabetic))
        .collect()
}
