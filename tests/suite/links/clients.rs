//! The real `skills` client.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use super::{Link, stock};
use crate::support::{Home, LAB, Server, provided, tree};

const FOLDER: &str = ".agents/skills";

/// The folders that it installs on a new machine.
fn add(address: &str) -> (Home, Vec<String>) {
    let home = Home::new();
    home.client("skills", &["add", address, "-s", "*", "-a", "codex", "-y"]);
    let files = tree(&home.path().join(FOLDER)).into_keys();
    let names = files.filter_map(|path| Some(path.strip_suffix("/SKILL.md")?.to_owned()));
    let names = names.filter(|name| !name.contains('/')).collect();
    (home, names)
}

#[test]
#[ignore = "needs the corpus and the agent clients"]
fn skills_installs_the_whole_corpus() {
    let server = Server::start();
    let corpus = provided("SKILLYARD_TEST_CORPUS");
    server.admin.home().ok(&["push", &corpus, "--scope", LAB]);
    let link = Link::by(&server.admin);
    let (_, names) = add(&link.url);
    assert_eq!(names.len(), 611);
    assert_eq!(add(&format!("{}/{}", link.url, names[7])).1, names[7..8]);
}

#[test]
#[ignore = "needs the agent clients"]
fn skills_follows_an_update_and_a_rollback_and_keeps_all_when_the_link_ends() {
    let server = Server::start();
    let admin = &server.admin;
    stock(admin);
    let first = admin.publish("moving", "One.");
    let link = Link::by(admin);
    let collection = format!("{}/collection:sea", link.url);
    assert_eq!(add(&collection).1, ["tides", "winds"]);

    let homes = [link.url.clone(), format!("{}/moving", link.url)].map(|url| add(&url).0);
    let all_update_to = |text: &str| {
        for home in &homes {
            let said = home.client("skills", &["update", "-p", "-y"]);
            let recipe = home.read(&format!("{FOLDER}/moving/SKILL.md"));
            assert!(recipe.contains(text), "{said:?}");
        }
    };
    admin.publish("moving", "Two.");
    all_update_to("Two.");
    admin.roll_back("moving", &first).expect(200);
    all_update_to("One.");
    link.revoke(admin).expect(204);
    all_update_to("One.");
}

#[test]
#[ignore = "needs the agent clients"]
fn skills_installs_the_same_from_the_legacy_index() {
    let server = Server::start();
    stock(&server.admin);
    let link = Link::by(&server.admin);
    let (legacy, names) = add(&legacy_only(link.url.clone()));
    assert_eq!(names, ["lone-wolf", "sea", "tides", "winds"]);
    let installed = |home: &Home| tree(&home.path().join(FOLDER));
    assert_eq!(installed(&legacy), installed(&add(&link.url).0));
}

/// An address that redirects to `link` for the legacy form alone, since the client prefers the other.
fn legacy_only(link: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head.first().and_then(|line| line.split(' ').nth(1));
            let answer = match path.filter(|path| path.starts_with("/.well-known/skills/")) {
                Some(path) => format!("302 Found\r\nLocation: {link}{path}"),
                None => "404 Not Found".to_owned(),
            };
            let end = "Content-Length: 0\r\nConnection: close\r\n\r\n";
            let _ = write!(stream, "HTTP/1.1 {answer}\r\n{end}");
        }
    });
    address
}
