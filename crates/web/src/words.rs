//! Times, amounts and states, in words.

use std::fmt::{Display, Write};

use askama::filters::{Html, escape};
use skillyard_api::{ReadinessFilter, Summary};
use skillyard_domain::{Level, Switch};
use skillyard_page::is_hidden;
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// For milliseconds since the Unix epoch.
pub(crate) trait Moment {
    /// Such as `3 Jan 2027`.
    fn day(&self) -> String;
    /// HTML: how far off it is, with the exact time as its title.
    fn ago(&self) -> String;
}

fn instant(millis: i64) -> OffsetDateTime {
    OffsetDateTime::from_unix_timestamp(millis / 1000).unwrap_or(OffsetDateTime::UNIX_EPOCH)
}

impl Moment for i64 {
    fn day(&self) -> String {
        let at = instant(*self);
        format!("{} {:.3} {}", at.day(), at.month().to_string(), at.year())
    }

    fn ago(&self) -> String {
        let at = instant(*self);
        let text = match (OffsetDateTime::now_utc() - at).whole_seconds() {
            seconds if seconds.abs() >= 30 * DAY => self.day(),
            seconds if seconds.abs() < MINUTE => "just now".to_owned(),
            seconds if seconds < 0 => format!("in {}", span(-seconds)),
            seconds => format!("{} ago", span(seconds)),
        };
        let exact = at.format(&Rfc3339).unwrap_or_default();
        format!(r#"<time datetime="{exact}" title="{exact}">{text}</time>"#)
    }
}

pub(crate) fn span(seconds: i64) -> String {
    let rounded = |unit| (seconds + unit / 2) / unit;
    match seconds {
        ..MINUTE => format!("{seconds} s"),
        MINUTE..HOUR => format!("{} min", rounded(MINUTE)),
        HOUR..DAY => format!("{} h", rounded(HOUR)),
        _ => rounded(DAY).of("day"),
    }
}

pub(crate) trait Amount: Copy + Display {
    /// Such as `12,345`.
    fn grouped(&self) -> String {
        let mut digits = self.to_string();
        for at in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(at, ',');
        }
        digits
    }

    /// Such as `2 skills`.
    fn of(&self, noun: &str) -> String {
        let number = self.grouped();
        format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
    }
}

impl Amount for u64 {}
impl Amount for i64 {}
impl Amount for usize {}

pub(crate) trait Size {
    fn in_bytes(&self) -> String;
}

impl Size for u64 {
    fn in_bytes(&self) -> String {
        let units = [("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)];
        match units.into_iter().find(|(_, shift)| self >> shift > 0) {
            Some((unit, shift)) => format!("{:.1} {unit}", *self as f64 / (1u64 << shift) as f64),
            None => format!("{self} B"),
        }
    }
}

/// Users' text, as HTML.
pub(crate) trait Prose {
    /// With whatever is invisible, or reorders its neighbours, spelled out.
    fn revealed(&self) -> String;
    /// As `revealed`, less what writing needs: odd spaces, and the joiners in an emoji or a word.
    fn legible(&self) -> String;
    /// As `legible`, with what stands in backticks as code.
    fn ticked(&self) -> String {
        let html = self.legible();
        let pieces: Vec<_> = html.split('`').collect();
        let piece = |(place, piece): (usize, &&str)| match place % 2 {
            0 => (*piece).to_owned(),
            _ if place + 1 == pieces.len() => format!("`{piece}"),
            _ => format!("<code>{piece}</code>"),
        };
        pieces.iter().enumerate().map(piece).collect()
    }
}

impl<T: Display + ?Sized> Prose for T {
    fn revealed(&self) -> String {
        spelled_out(self, |_, _| false)
    }

    fn legible(&self) -> String {
        spelled_out(self, |before, c| match (before, c) {
            ('\u{fe0f}', '\u{200d}') => true,
            (_, '\u{fe0f}' | '\u{200c}' | '\u{200d}') => !before.is_ascii() && !is_hidden(before),
            _ => c.is_whitespace() && !c.is_control(),
        })
    }
}

/// `is_spared` is asked of each hidden character, with the one before it.
fn spelled_out(text: impl Display, is_spared: impl Fn(char, char) -> bool) -> String {
    let (mut html, mut before) = (String::new(), ' ');
    for c in escaped(text).chars() {
        if is_hidden(c) && !matches!(c, '\n' | '\t') && !is_spared(before, c) {
            // Writing to a `String` cannot fail.
            let _ = write!(
                html,
                r#"<mark class="unseen">U+{:04X}</mark>"#,
                u32::from(c)
            );
        } else {
            html.push(c);
        }
        before = c;
    }
    html
}

pub(crate) fn escaped(text: impl Display) -> String {
    let Ok(escaped) = escape(text, Html);
    escaped.to_string()
}

pub(crate) struct Badge {
    /// A class of the style sheet.
    pub tone: &'static str,
    pub text: String,
}

pub(crate) fn badge(tone: &'static str, text: impl ToString) -> Badge {
    Badge {
        tone,
        text: text.to_string().replace('_', " "),
    }
}

pub(crate) fn whom(level: &Level) -> String {
    match level {
        Level::Tenant => "everyone".to_owned(),
        Level::Project(project) => format!("project {project}"),
        Level::User(_) => "you".to_owned(),
    }
}

pub(crate) fn badges_of(skill: &Summary) -> Vec<Badge> {
    let (traits, standing) = (&skill.traits, &skill.standing);
    let needs_gpu = ReadinessFilter::Gpu.admits(traits);
    let needs_more = !needs_gpu && ReadinessFilter::NeedsSetup.admits(traits);
    let off = standing.switched_off.as_ref().map(|off| {
        let state = if off.state == Switch::Blocked {
            "blocked"
        } else {
            "off"
        };
        Badge {
            tone: "",
            text: format!("{state} for {}", whom(&off.level)),
        }
    });
    let shadowed = standing.shadowed_by.as_ref();
    [
        skill.has_code.then(|| badge("info", "code")),
        needs_gpu.then(|| badge("violet", "GPU")),
        needs_more.then(|| badge("", "needs setup")),
        shadowed.map(|by| Badge {
            tone: "warn",
            text: format!("shadowed by {by}"),
        }),
        off,
    ]
    .into_iter()
    .flatten()
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_grouped_by_thousands() {
        let grouped = [0u64, 999, 1000, 123_456, 1_234_567].map(|number| number.grouped());
        assert_eq!(grouped, ["0", "999", "1,000", "123,456", "1,234,567"]);
    }

    #[test]
    fn prose_keeps_its_emoji_and_hides_no_message() {
        let writing = "⚠\u{fe0f} 👩\u{200d}🔬 5\u{a0}mm";
        assert_eq!(writing.legible(), writing);
        assert_eq!(writing.revealed().matches("<mark").count(), 3);
        assert_eq!(
            "a\u{200d} é\u{200c}\u{200c}\u{202e}"
                .legible()
                .matches("<mark")
                .count(),
            3
        );
    }

    #[test]
    fn backticks_open_no_way_to_markup() {
        assert_eq!("`<b>` `x".ticked(), "<code>&#60;b&#62;</code> `x");
    }
}
