//! Users' text, shown so that it hides nothing.

use std::fmt::{self, Display, Write};

/// Text in which whatever is invisible, or reorders its neighbours, is spelled out. Templates
/// still escape it.
pub struct Shown {
    text: String,
    keeps_lines: bool,
}

impl Shown {
    pub fn line(text: impl ToString) -> Self {
        Self {
            text: text.to_string(),
            keeps_lines: false,
        }
    }

    pub fn block(text: impl ToString) -> Self {
        Self {
            keeps_lines: true,
            ..Self::line(text)
        }
    }
}

impl Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.chars().try_for_each(|c| match c {
            '\n' | '\t' if self.keeps_lines => f.write_char(c),
            _ if is_hidden(c) => write!(f, "⟨U+{:04X}⟩", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

/// Whether a reader would miss it, or take it for another.
pub fn is_hidden(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_control();
    }
    // After a first letter, this escapes controls, format characters, odd spaces and whatever
    // Unicode has not assigned, and leaves accents alone.
    let is_unprintable = format!("a{c}").escape_debug().nth(1) != Some(c);
    // The blank Braille pattern is a symbol, drawn as a space.
    is_unprintable || skillyard_skill::is_invisible(c) || c == '\u{2800}'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_hides_is_spelled_out_and_writing_is_not() {
        for hidden in "\0\r\u{1b}\u{85}\u{a0}\u{ad}\u{61c}\u{200b}\u{2028}\u{202e}\u{2066}\u{3164}\u{fe0f}\u{feff}\u{e0041}".chars() {
            assert_eq!(Shown::block(hidden).to_string(), format!("⟨U+{:04X}⟩", u32::from(hidden)));
        }
        let writing = "e\u{301} 技能 हिन्दी \"a\\b\"\n\t";
        assert_eq!(Shown::block(writing).to_string(), writing);
        assert_eq!(Shown::line("a\nb").to_string(), "a⟨U+000A⟩b");
    }
}
