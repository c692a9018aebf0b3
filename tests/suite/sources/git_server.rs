//! A repository, served on loopback by the real `git http-backend`.

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::site::{Asked, Page, Site};
use crate::support::{Home, Outcome};

#[derive(Clone, Copy, Default)]
pub struct Manner {
    /// `user:password`.
    pub login: Option<&'static str>,
    /// Ignore a client's wish for version 2.
    pub only_version_0: bool,
}

/// Every `/OWNER/REPO.git` of the site is the one repository.
pub struct GitServer {
    /// The work tree.
    pub files: Home,
    pub site: Site,
}

impl GitServer {
    pub fn start(manner: Manner) -> Self {
        let files = Home::new();
        let root = files.path().to_owned();
        let site = Site::answering(move |asked| answer(&root, manner, asked));
        let server = Self { files, site };
        server.git(&["init", "--quiet", "--initial-branch=main"]);
        server
    }

    pub fn url(&self) -> String {
        format!("{}/acme/skills.git", self.site.url)
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
        let outcome = Outcome::of(&mut self.files.inside("git", &[&identity, args].concat()));
        assert_eq!(outcome.code, 0, "{outcome:?}");
        outcome.stdout.trim().to_owned()
    }

    /// Commits the work tree, and gives the commit's id.
    pub fn commit(&self) -> String {
        self.git(&["add", "--all", "--force"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message=Change"]);
        self.git(&["rev-parse", "HEAD"])
    }
}

fn answer(root: &Path, manner: Manner, asked: &Asked) -> Page {
    let header = |name| asked.headers.get(name).cloned().unwrap_or_default();
    let expected = manner.login.map(|it| BASE64_STANDARD.encode(it));
    if expected.is_some_and(|it| header("authorization") != format!("Basic {it}")) {
        return Page::status(401, "WWW-Authenticate: Basic realm=\"git\"");
    }
    let (path, query) = asked.target.split_once('?').unwrap_or((&asked.target, ""));
    let Some((_, path)) = path.split_once(".git/") else {
        return Page::status(404, "Content-Type: text/plain");
    };
    let protocol = (!manner.only_version_0).then(|| ("GIT_PROTOCOL", header("git-protocol")));
    let mut backend = Command::new("git")
        .arg("http-backend")
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_PROJECT_ROOT", root)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("PATH_INFO", format!("/.git/{path}"))
        .env("QUERY_STRING", query)
        .env("REQUEST_METHOD", &asked.method)
        .env("CONTENT_TYPE", header("content-type"))
        .env("CONTENT_LENGTH", asked.body.len().to_string())
        .envs(protocol)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("git is installed");
    backend
        .stdin
        .take()
        .unwrap()
        .write_all(&asked.body)
        .unwrap();
    let output = backend.wait_with_output().unwrap().stdout;
    let end = output.windows(4).position(|it| it == b"\r\n\r\n").unwrap();
    let head = str::from_utf8(&output[..end]).unwrap();
    let status = head.lines().find_map(|line| line.strip_prefix("Status: "));
    Page {
        status: status.map_or(200, |it| it[..3].parse().unwrap()),
        headers: head.lines().map(str::to_owned).collect(),
        body: output[end + 4..].to_vec(),
    }
}
