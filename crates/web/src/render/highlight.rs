//! Colouring source text by classes, which a strict content security policy allows.

use std::{
    fmt::Write,
    sync::{Arc, LazyLock, Mutex, PoisonError, Weak},
    time::{Duration, Instant},
};

use syntect::{
    easy::ScopeRegionIterator,
    parsing::{ParseState, Scope, ScopeStack, SyntaxSet},
};

use crate::words::Prose;

/// Grammars backtrack, so past either of these the rest of a text stays plain.
const MAX_LINE_BYTES: usize = 1000;
const TIME_FOR_A_PAGE: Duration = Duration::from_secs(2);

/// The patterns that grammars compile as they are used take tens of megabytes, so they are let go.
const GRAMMARS_KEPT: Duration = Duration::from_secs(5 * 60);

fn grammars() -> Arc<SyntaxSet> {
    static LOADED: Mutex<Weak<SyntaxSet>> = Mutex::new(Weak::new());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    loaded.upgrade().unwrap_or_else(|| {
        let grammars = Arc::new(SyntaxSet::load_defaults_newlines());
        *loaded = Arc::downgrade(&grammars);
        let kept = Arc::clone(&grammars);
        tokio::spawn(async move {
            tokio::time::sleep(GRAMMARS_KEPT).await;
            drop(kept);
        });
        grammars
    })
}

/// Each grammar in use takes megabytes, and many bring in others, so only these are offered.
fn grammar_of(language: &str) -> Option<&'static str> {
    Some(match &*language.to_ascii_lowercase() {
        "py" | "python" => "py",
        "sh" | "bash" | "shell" => "sh",
        "js" | "mjs" | "cjs" | "javascript" => "js",
        "r" => "r",
        "json" => "json",
        "yaml" | "yml" => "yaml",
        _ => return None,
    })
}

/// The innermost scope that is one of these gives the class.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    let classes = [
        ("comment", "c"),
        ("string", "s"),
        ("constant", "n"),
        ("keyword.operator", ""),
        ("keyword", "k"),
        ("storage", "k"),
        ("entity.name", "f"),
        ("support", "f"),
    ];
    let parsed = classes.into_iter();
    parsed
        .filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, class)))
        .collect()
});

/// Blocks. One serves a whole page.
pub(crate) struct Highlighter {
    deadline: Instant,
    state: Option<(Arc<SyntaxSet>, ParseState, ScopeStack)>,
}

impl Highlighter {
    pub fn new() -> Self {
        Self {
            deadline: Instant::now() + TIME_FOR_A_PAGE,
            state: None,
        }
    }

    /// Starts a text, by the name or the extension of its language. An unknown one stays plain.
    pub fn start(&mut self, language: &str) {
        self.state = grammar_of(language).and_then(|name| {
            let all = grammars();
            let parser = ParseState::new(all.find_syntax_by_extension(name)?);
            Some((all, parser, ScopeStack::new()))
        });
    }

    /// The next line, given without its line feed, as HTML.
    pub fn line(&mut self, line: &str) -> String {
        // Python ends a comment at a lone carriage return, and its grammar does not.
        if line.contains('\r') || line.len() > MAX_LINE_BYTES || Instant::now() > self.deadline {
            self.state = None;
        }
        self.coloured(line).unwrap_or_else(|| line.revealed())
    }

    fn coloured(&mut self, line: &str) -> Option<String> {
        let ((grammars, parser, stack), line) = (self.state.as_mut()?, format!("{line}\n"));
        let (steps, mut html) = (parser.parse_line(&line, grammars).ok()?, String::new());
        for (text, step) in ScopeRegionIterator::new(&steps, &line) {
            stack.apply(step).ok()?;
            let text = text.trim_end_matches('\n').revealed();
            let mut scopes = stack.as_slice().iter().rev();
            match scopes.find_map(|scope| CLASSES.iter().find(|(own, _)| own.is_prefix_of(*scope)))
            {
                Some((_, class)) if !class.is_empty() && !text.is_empty() => {
                    write!(html, r#"<span class="{class}">{text}</span>"#).ok()?;
                }
                _ => html += &text,
            }
        }
        Some(html)
    }
}

pub(crate) fn extension(path: &str) -> &str {
    path.rsplit_once('.').unwrap_or_default().1
}

/// Each line of a file, as HTML. Blocks.
pub(crate) fn listing(path: &str, text: &str) -> Vec<String> {
    let mut highlighter = Highlighter::new();
    highlighter.start(extension(path));
    text.lines().map(|line| highlighter.line(line)).collect()
}
