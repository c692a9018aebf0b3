//! A text area turns every line end into a line feed, and a browser drops a byte order mark. This
//! puts back what the person did not change.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

const MARK: &str = "\u{feff}";
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// Each line, and how it ends. The last has no end, and may be empty.
fn lines(mut text: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut lines, mut ends) = (Vec::new(), Vec::new());
    while let Some(at) = text.find(['\r', '\n']) {
        let next = at + if text[at..].starts_with("\r\n") { 2 } else { 1 };
        lines.push(&text[..at]);
        ends.push(&text[at..next]);
        text = &text[next..];
    }
    lines.push(text);
    (lines, ends)
}

/// `edited`, with the mark of `original` and the end of each line that was kept or rewritten. A
/// new line ends as its neighbour does.
pub(super) fn restore(original: &str, edited: &str) -> String {
    let mark = if original.starts_with(MARK) { MARK } else { "" };
    let ((old, ends), (new, _)) = (lines(&original[mark.len()..]), lines(edited));
    let deadline = Some(Instant::now() + SEARCH_TIME);
    let mut restored = mark.to_owned();
    for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        let (tag, before, after) = step.as_tag_tuple();
        for (nth, place) in after.enumerate() {
            let model = match tag {
                DiffTag::Insert => before.start.saturating_sub(1),
                _ => (before.start + nth).min(before.end - 1),
            };
            restored += new[place];
            match ends.get(model).or(ends.last()).copied().unwrap_or("\n") {
                _ if place + 1 == new.len() => {}
                // The two would be read as one line end.
                "\n" if restored.ends_with('\r') => restored += "\r\n",
                end => restored += end,
            }
        }
    }
    restored
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn in_a_text_area(text: &str) -> String {
        let text = text.strip_prefix(MARK).unwrap_or(text);
        text.replace("\r\n", "\n").replace('\r', "\n")
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn only_what_was_typed_changes(
            original in "\u{feff}?[ab\r\n]{0,30}",
            edited in "[ab\n]{0,30}",
        ) {
            prop_assert_eq!(&restore(&original, &in_a_text_area(&original)), &original);
            prop_assert_eq!(in_a_text_area(&restore(&original, &edited)), edited);
        }
    }

    #[test]
    fn a_line_keeps_its_end_and_a_new_one_takes_its_neighbours() {
        assert_eq!(
            restore("a\r\nb\nc\rd", "A\nnew\nb\nc\nd\n"),
            "A\r\nnew\r\nb\nc\rd\r"
        );
    }
}
