//! Someone who types the manual's commands into a shell.

use std::{
    fs::{self, File, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

use super::page::Page;
use crate::support::{Home, Outcome, program};

/// Words that would send a command to a machine that no test has set up.
const ELSEWHERE: [&str; 3] = ["://", "github:", "clawhub:"];

pub struct Reader<'a> {
    pub home: Home,
    fillings: Vec<(&'a str, Filling<'a>)>,
}

type Filling<'a> = Box<dyn Fn(&Home) -> String + 'a>;

impl<'a> Reader<'a> {
    /// With `skillyard` on the path, and a browser that writes its address to `browsed`.
    pub fn at(home: Home) -> Self {
        let browser = home.write("bin/browser", "#!/bin/sh\necho \"$1\" > ~/browsed\n");
        fs::set_permissions(&browser, Permissions::from_mode(0o755)).unwrap();
        symlink(program("skillyard"), browser.with_file_name("skillyard")).unwrap();
        home.write("typed", "what-the-reader-types\n");
        let (own, usual) = (home.path().join("bin"), std::env::var("PATH").unwrap());
        let home = home
            .with_env("PATH", &format!("{}:{usual}", own.display()))
            .with_env("BROWSER", browser.to_str().unwrap());
        Self {
            home,
            fillings: Vec::new(),
        }
    }

    /// From now on, looks up what to type in place of those words.
    pub fn look_up(&mut self, words: &'a str, filling: impl Fn(&Home) -> String + 'a) {
        self.fillings.retain(|(known, _)| *known != words);
        self.fillings.push((words, Box::new(filling)));
    }

    /// The same, from a place in a command's JSON.
    pub fn ask(&mut self, words: &'a str, command: &'a [&str], pointer: &'a str) {
        self.look_up(words, move |home| {
            let answer = home.ok(&[command, &["--json"]].concat()).json();
            let found = answer.pointer(pointer).and_then(|it| it.as_str());
            found.unwrap_or_else(|| panic!("{answer}")).to_owned()
        });
    }

    pub fn replace(&mut self, words: &'a str, by: impl Into<String>) {
        let by = by.into();
        self.look_up(words, move |_| by.clone());
    }

    /// Types each line, which must succeed, and gives all that they printed.
    #[track_caller]
    pub fn type_in(&self, lines: &[String]) -> String {
        assert!(!lines.is_empty(), "there is nothing to type");
        let mut printed = String::new();
        for line in lines {
            let line = self.fill(line);
            let outside = line.replace("http://127.0.0.1:", "");
            let leaves = ELSEWHERE.iter().any(|it| outside.contains(it));
            assert!(!leaves, "this needs a stand-in on loopback: {line}");
            let mut shell = self.home.inside("sh", &["-c", &line]);
            shell.stdin(File::open(self.home.path().join("typed")).unwrap());
            let outcome = Outcome::of(&mut shell);
            printed += &format!("{}{}", outcome.stdout, outcome.stderr);
            assert_eq!(outcome.code, 0, "{line}\n{printed}");
        }
        printed
    }

    /// Types the `skillyard` commands of `docs/NAME.md`, but for those that have one of `except`.
    #[track_caller]
    pub fn follow(&self, name: &str, except: &[&str]) -> String {
        let mut lines = Page::at(format!("docs/{name}.md")).shell_lines(|_| true);
        lines.retain(|line| line.starts_with("skillyard "));
        for words in except {
            let before = lines.len();
            lines.retain(|line| !line.contains(words));
            assert!(lines.len() < before, "no command of {name} has `{words}`");
        }
        self.type_in(&lines)
    }

    fn fill(&self, line: &str) -> String {
        let mut line = format!("{} ", line.split(" # ").next().unwrap());
        for (words, filling) in &self.fillings {
            let words = format!(" {words} ");
            if line.contains(&words) {
                line = line.replace(&words, &format!(" {} ", filling(&self.home)));
            }
        }
        line
    }
}
