//! Markdown that can do nothing but be read.
//!
//! HTML in it is shown as the text that an agent reads, so no comment or tag hides an instruction.
//! A link leads to the web or to a file of the skill, and only the skill's own images are loaded.

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use skillyard_skill::{Manifest, body_of};
use url::Url;

use super::{Highlighter, left_out, raw::image_type};
use crate::{
    paths::encoded,
    words::{Prose, escaped},
};

/// Where a text stands.
pub(crate) struct Place {
    pub files: Manifest,
    /// Its own path among them.
    pub path: String,
    /// The address of the skill, and the query that names its version. None for an unsaved one.
    pub page: Option<(String, String)>,
}

pub(crate) struct Document {
    /// As text.
    pub frontmatter: String,
    pub html: String,
}

/// Blocks.
pub(crate) fn render(text: &str, place: &Place) -> Document {
    let text = &text.replace("\r\n", "\n");
    let body = body_of(text);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let (mut events, mut safe) = (Parser::new_ext(body, options), Vec::new());
    let (mut highlighter, mut closers, mut heading) = (Highlighter::new(), Vec::new(), None);
    let html = |markup: String| Event::InlineHtml(markup.into());
    while let Some(event) = events.next() {
        if let (Some((_, words)), Event::Text(text) | Event::Code(text)) = (&mut heading, &event) {
            String::push_str(words, text);
        }
        let event = match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => html(text.legible()),
            Event::Code(text) => {
                let code = format!("<code>{}</code>", text.revealed());
                html(
                    match place.link_to_file(&text).filter(|_| closers.is_empty()) {
                        Some(url) => format!(r#"<a href="{}">{code}</a>"#, escaped(url)),
                        None => code,
                    },
                )
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                highlighter.start(match &kind {
                    CodeBlockKind::Fenced(info) => {
                        info.split([' ', ',']).next().unwrap_or_default()
                    }
                    CodeBlockKind::Indented => "",
                });
                let source = text_until(&mut events, TagEnd::CodeBlock);
                let lines: Vec<_> = source.lines().map(|line| highlighter.line(line)).collect();
                html(format!(
                    r#"<pre tabindex="0"><code>{}</code></pre>"#,
                    lines.join("\n")
                ))
            }
            Event::Start(Tag::HtmlBlock) => {
                let source = text_until(&mut events, TagEnd::HtmlBlock);
                html(format!(
                    r#"<pre class="markup">{}</pre>"#,
                    source.revealed()
                ))
            }
            Event::Start(Tag::Link {
                dest_url,
                link_type,
                ..
            }) => {
                let is_mail = link_type == pulldown_cmark::LinkType::Email;
                let url = place.link(&if is_mail {
                    format!("mailto:{dest_url}")
                } else {
                    dest_url.to_string()
                });
                closers.push(if url.is_some() { "</a>" } else { "</span>" });
                html(match url {
                    Some(url) => {
                        format!(r#"<a href="{}" rel="nofollow noreferrer">"#, escaped(url))
                    }
                    None => format!(r#"<span class="dead" title="{}">"#, escaped(dest_url)),
                })
            }
            Event::End(TagEnd::Link) => html(closers.pop().unwrap_or_default().to_owned()),
            Event::Start(Tag::Image { dest_url, .. }) => {
                html(place.image(&dest_url, &text_until(&mut events, TagEnd::Image)))
            }
            Event::Start(Tag::Heading { .. }) => {
                heading = Some((safe.len(), String::new()));
                html(String::new())
            }
            Event::End(TagEnd::Heading(level)) => {
                // The page has its own first level.
                let level = (level as usize + 1).min(HeadingLevel::H6 as usize);
                if let Some((start, words)) = heading.take() {
                    safe[start] = html(format!(r#"<h{level} id="{}">"#, anchor(&words)));
                }
                html(format!("</h{level}>"))
            }
            Event::Start(Tag::Table(columns)) => {
                safe.push(html(r#"<div class="scroll" tabindex="0">"#.to_owned()));
                // An alignment would become an inline style.
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            Event::End(TagEnd::Table) => {
                safe.push(event);
                html("</div>".to_owned())
            }
            other => other,
        };
        safe.push(event);
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, safe.into_iter());
    let left_out = left_out::pieces(body, Parser::new_ext(body, options));
    if !left_out.is_empty() {
        html += &format!(
            r#"<hr><p class="muted">An agent also reads this, which Markdown leaves out:</p><pre class="markup">{}</pre>"#,
            left_out.join("\n").revealed()
        );
    }
    let frontmatter = text[..text.len() - body.len()].trim_start_matches('\u{feff}');
    Document {
        frontmatter: frontmatter.trim().to_owned(),
        html,
    }
}

/// Takes the events up to the `end` that closes the present element.
fn text_until<'a>(events: &mut impl Iterator<Item = Event<'a>>, end: TagEnd) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for event in events {
        match event {
            Event::Start(tag) if tag.to_end() == end => depth += 1,
            Event::End(tag) if tag == end && depth == 0 => break,
            Event::End(tag) if tag == end => depth -= 1,
            Event::Text(more) | Event::Code(more) | Event::Html(more) | Event::InlineHtml(more) => {
                text += &more
            }
            _ => {}
        }
    }
    text
}

/// As GitHub makes them, under a prefix that no id of our own has.
fn anchor(words: &str) -> String {
    let kept = words
        .chars()
        .filter(|&c| c.is_alphanumeric() || " -_".contains(c));
    format!(
        "h-{}",
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    )
}

impl Place {
    fn link(&self, target: &str) -> Option<String> {
        if let Ok(url) = Url::parse(target) {
            return matches!(url.scheme(), "http" | "https" | "mailto").then(|| url.into());
        }
        let (path, fragment) = target.split_once('#').unwrap_or((target, ""));
        let page = if path.is_empty() {
            String::new()
        } else {
            self.link_to_file(path)?
        };
        Some(match &*percent_decode_str(fragment).decode_utf8_lossy() {
            "" => page,
            words => format!("{page}#{}", anchor(words)),
        })
    }

    fn link_to_file(&self, target: &str) -> Option<String> {
        let ((skill, version), path) = (self.page.as_ref()?, self.file(target)?);
        Some(format!("{skill}/files/{}{version}", encoded(path)))
    }

    /// Authors write paths from the file's own folder, and as often from the skill's.
    fn file(&self, target: &str) -> Option<String> {
        let target = percent_decode_str(target).decode_utf8().ok()?;
        let own_folder = self.path.rsplit_once('/').unwrap_or_default().0;
        [own_folder, ""].into_iter().find_map(|folder| {
            let mut segments = Vec::new();
            for segment in folder.split('/').chain(target.split('/')) {
                match segment {
                    "" | "." => {}
                    ".." => _ = segments.pop()?,
                    name => segments.push(name),
                }
            }
            Some(self.files.get(&segments.join("/"))?.path.to_string())
        })
    }

    fn image(&self, target: &str, description: &str) -> String {
        let own = self.file(target).filter(|path| image_type(path).is_some());
        if let (Some((skill, version)), Some(path)) = (&self.page, own) {
            let source = escaped(format!("{skill}/raw/{}{version}", encoded(path)));
            return format!(r#"<img src="{source}" alt="{}">"#, escaped(description));
        }
        format!(
            r#"<span class="dead" title="{}">[image not loaded: {}]</span>"#,
            escaped(target),
            description.revealed()
        )
    }
}
