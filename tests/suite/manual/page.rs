//! One Markdown page, taken apart as far as these tests need.

use std::path::{Path, PathBuf};

use super::ROOT;

pub struct Page {
    /// From the repository's root.
    pub path: PathBuf,
    pub text: String,
}

pub struct Block {
    /// The nearest one above it.
    pub heading: String,
    pub language: String,
    /// Trimmed, with continued lines joined.
    pub lines: Vec<String>,
}

impl Page {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let text = std::fs::read_to_string(Path::new(ROOT).join(&path)).unwrap();
        Self { path, text }
    }

    pub fn all() -> Vec<Self> {
        let docs = Path::new(ROOT).join("docs").read_dir().unwrap();
        let docs = docs.map(|entry| Path::new("docs").join(entry.unwrap().file_name()));
        let docs = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
        let others = ["README.md", "npm/README.md"].map(PathBuf::from);
        docs.chain(others).map(Self::at).collect()
    }

    /// The text before each fenced block, and that block.
    fn parts(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let mut parts = self.text.split("\n```");
        std::iter::from_fn(move || Some((parts.next()?, parts.next())))
    }

    pub fn prose(&self) -> String {
        self.parts().map(|(prose, _)| prose).collect()
    }

    pub fn blocks(&self) -> Vec<Block> {
        let (mut blocks, mut heading) = (Vec::new(), "");
        for (prose, fenced) in self.parts() {
            heading = prose.lines().rev().find_map(title).unwrap_or(heading);
            if let Some((language, body)) = fenced.and_then(|it| it.split_once('\n')) {
                let body = body.replace("\\\n", "");
                blocks.push(Block {
                    heading: heading.to_owned(),
                    language: language.to_owned(),
                    lines: body.lines().map(|line| line.trim().to_owned()).collect(),
                });
            }
        }
        blocks
    }

    /// The lines of the shell blocks whose heading is wanted.
    pub fn shell_lines(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let blocks = self.blocks().into_iter();
        blocks
            .filter(|block| block.language == "sh" && is_wanted(&block.heading))
            .flat_map(|block| block.lines)
            .collect()
    }

    /// What stands between backticks in the prose.
    pub fn spans(&self) -> Vec<String> {
        let prose = self.prose();
        let paragraphs = prose.split("\n\n");
        let spans = paragraphs.flat_map(|text| text.split('`').skip(1).step_by(2));
        spans.map(|span| span.replace('\n', " ")).collect()
    }

    /// The targets of its links and images.
    pub fn links(&self) -> Vec<String> {
        let prose = self.prose();
        let outside_spans = |text: &str| text.split('`').step_by(2).collect::<String>();
        let text: String = prose.split("\n\n").map(outside_spans).collect();
        let targets = text.split("](").skip(1);
        targets
            .map(|rest| rest.split(')').next().unwrap().to_owned())
            .collect()
    }

    /// As GitHub makes them from the headings.
    pub fn anchors(&self) -> Vec<String> {
        let anchor = |title: &str| {
            let mut anchor = title.to_lowercase().replace(' ', "-");
            anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
            anchor
        };
        self.prose().lines().filter_map(title).map(anchor).collect()
    }
}

fn title(line: &str) -> Option<&str> {
    let rest = line.strip_prefix('#')?;
    rest.trim_start_matches('#').strip_prefix(' ')
}
