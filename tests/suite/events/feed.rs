//! The change feed.

use std::{
    io::{BufRead, BufReader, Lines},
    process::Command,
};

use reqwest::{Method, blocking};
use serde_json::{Value, json};

use super::tamper;
use crate::support::{Api, Backend, Process, Server, document};

struct Feed {
    lines: Lines<BufReader<blocking::Response>>,
    last_id: String,
}

impl Feed {
    fn open(api: &Api, query: &str) -> Self {
        Self::greeted(
            api.request(Method::GET, &format!("/api/v1/feed?{query}")),
            "ready",
        )
    }

    fn resume(api: &Api, id: &str, greeting: &str) -> Self {
        Self::greeted(
            api.request(Method::GET, "/api/v1/feed")
                .header("Last-Event-ID", id),
            greeting,
        )
    }

    fn greeted(request: blocking::RequestBuilder, greeting: &str) -> Self {
        let response = request.send().unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let mut feed = Self {
            lines: BufReader::new(response).lines(),
            last_id: String::new(),
        };
        assert_eq!(feed.event().unwrap().0, greeting);
        feed
    }

    /// None if the stream ended in good order.
    fn event(&mut self) -> Option<(String, Value)> {
        let (mut name, mut keep_alives) = (String::new(), 0);
        for line in &mut self.lines {
            match line.unwrap().split_once(": ") {
                Some(("id", id)) => self.last_id = id.to_owned(),
                Some(("event", event)) => name = event.to_owned(),
                Some(("data", data)) => return Some((name, serde_json::from_str(data).unwrap())),
                Some(("", _)) => keep_alives += 1,
                _ => assert!(keep_alives < 4, "nothing came"),
            }
        }
        None
    }

    /// `TYPE NAME` of each change before that of the skill `end`.
    fn until_end(&mut self) -> Vec<String> {
        let events = std::iter::repeat_with(|| self.event().unwrap());
        events
            .filter_map(|(event, data)| (event == "change").then_some(data))
            .take_while(|change| change["name"] != "end")
            .map(|change| format!("{} {}", change["type"], change["name"]).replace('"', ""))
            .collect()
    }
}

fn put(api: &Api, base: &str, name: &str) {
    let files = json!({ "files": { "SKILL.md": document(name, "Text.") } });
    api.put(&format!("/api/v1/{base}/{name}"), files)
        .expect(201);
}

/// A change that every user of the tenant sees.
fn end(admin: &Api) {
    put(admin, "org/skills", "end");
}

#[test]
fn each_caller_hears_only_what_they_may_see() {
    let server = Server::start();
    let admin = &server.admin;
    let [mia, peer] = ["mia", "peer"].map(|id| admin.user(id, Some("member")));
    let (outsider, stranger) = (admin.user("out", None), admin.tenant("other"));
    let mut feeds = [admin, &mia, &peer, &outsider, &stranger].map(|api| Feed::open(api, ""));
    let mut scoped = Feed::open(&mia, "scope=project:lab");

    mia.publish("live", "Text.");
    put(&mia, "skills", "own");
    mia.put_recipe("draft", "Text.", json!({ "draft": true }));
    admin.agent();
    end(admin);
    end(&stranger);
    admin.publish("end", "Text.");

    let (live, own, draft) = (
        "pointer.moved live",
        "pointer.moved own",
        "draft.stored draft",
    );
    let expected: [&[&str]; 5] = [&[live, draft], &[live, own, draft], &[live], &[], &[]];
    assert_eq!(feeds.each_mut().map(Feed::until_end), expected);
    assert_eq!(scoped.until_end(), [live, draft]);
    outsider
        .get("/api/v1/feed?scope=project:lab")
        .error(404, "not_found");
}

#[test]
fn a_proposal_and_its_comments_reach_its_author_and_its_reviewers() {
    let server = Server::start();
    let admin = &server.admin;
    let [mia, peer] = ["mia", "peer"].map(|id| admin.user(id, Some("member")));
    let mut feeds = [admin, &mia, &peer].map(|api| Feed::open(api, ""));
    let proposed = mia.put_code("tides", "x = 1\n").expect(202);
    let proposal = format!(
        "/api/v1/proposals/{}",
        proposed["proposal_id"].as_str().unwrap()
    );
    admin
        .post(&format!("{proposal}/comments"), json!({ "text": "Why?" }))
        .expect(201);
    admin
        .post(&format!("{proposal}/approve"), json!({}))
        .expect(200);
    end(admin);

    let [reviewer, author, other] = feeds.each_mut().map(Feed::until_end);
    assert_eq!(other, ["pointer.moved tides"]);
    assert_eq!(author, reviewer);
    for kind in ["opened", "commented", "approved"] {
        assert!(
            author.contains(&format!("proposal.{kind} tides")),
            "{author:?}"
        );
    }
}

#[test]
fn a_lost_right_narrows_or_ends_a_stream_before_any_later_change() {
    let server = Server::start();
    let (admin, mia) = (&server.admin, server.admin.user("mia", Some("viewer")));
    let token = mia
        .post("/api/v1/tokens", json!({ "name": "bot", "kind": "agent" }))
        .expect(201);
    let mut revoked = Feed::open(&mia.with_token(token["token"].as_str().unwrap()), "");
    let [mut all, mut scoped] = ["", "scope=project:lab"].map(|query| Feed::open(&mia, query));

    mia.delete(&format!("/api/v1/tokens/{}", token["id"].as_str().unwrap()))
        .expect(204);
    admin.delete("/api/v1/projects/lab/members/mia").expect(204);
    admin.publish("hidden", "Text.");
    end(admin);
    assert_eq!((revoked.event(), scoped.event()), (None, None));
    assert_eq!(all.until_end(), [""; 0]);
}

#[test]
fn a_stream_resumes_after_an_id_across_a_restart() {
    let mut server = Server::start();
    let mut feed = Feed::open(&server.admin, "");
    let start = feed.last_id.clone();
    server.admin.publish("first", "Text.");
    feed.event();
    server.restart();
    let admin = &server.admin;
    admin.publish("second", "Text.");
    end(admin);

    let (first, second) = ("pointer.moved first", "pointer.moved second");
    assert_eq!(
        Feed::resume(admin, &feed.last_id, "ready").until_end(),
        [second]
    );
    let from_start = format!("/api/v1/feed?after={start}");
    assert_eq!(
        Feed::open(admin, &format!("after={start}")).until_end(),
        [first, second]
    );
    admin
        .tenant("other")
        .get(&from_start)
        .error(400, "bad_request");
    admin.get("/api/v1/feed?after=3").error(400, "bad_request");
}

#[test]
fn an_id_from_another_history_gets_a_reset() {
    let mut server = Server::start_in(Backend::Embedded.home());
    let id = Feed::open(&server.admin, "").last_id;
    server.admin.publish("missed", "Text.");
    tamper(&mut server, "UPDATE tenants SET epoch = epoch + 1");
    let mut feed = Feed::resume(&server.admin, &id, "reset");
    end(&server.admin);
    assert_eq!(feed.until_end(), [""; 0]);
}

#[test]
fn a_push_larger_than_a_batch_arrives_whole() {
    let server = Server::start();
    let (home, mut feeds) = (
        server.admin.home(),
        [(); 3].map(|()| Feed::open(&server.admin, "")),
    );
    let names = (0..520).map(|number| format!("skill-{number:03}"));
    names
        .clone()
        .for_each(|name| home.skill(&format!("all/{name}"), "Text."));
    home.ok(&["push", "all"]);
    end(&server.admin);
    let expected: Vec<_> = names.map(|name| format!("pointer.moved {name}")).collect();
    for feed in &mut feeds {
        let mut heard = feed.until_end();
        heard.sort();
        assert_eq!(heard, expected);
    }
}

#[test]
fn a_token_with_too_many_streams_is_told_to_wait() {
    let server = Server::start_in(Backend::whole().home());
    let _open = [(); 256].map(|()| Feed::open(&server.admin, ""));
    let refusal = server
        .admin
        .request(Method::GET, "/api/v1/feed")
        .send()
        .unwrap();
    assert_eq!(refusal.status(), 429);
    assert_eq!(refusal.headers()["retry-after"], "15");
    Feed::open(&server.admin.agent(), "");
}

#[test]
fn a_shutdown_ends_streams_in_good_order() {
    let home = Backend::chosen().home();
    let process = Process::serve(&home);
    let mut feed = Feed::open(&process.first_admin(), "");
    let terminate = format!("kill -TERM {}", process.id());
    assert!(
        Command::new("sh")
            .args(["-c", &terminate])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(feed.event(), None);
}

#[test]
#[ignore = "needs Postgres and S3"]
fn a_stream_hears_of_writes_through_another_replica() {
    let server = Server::start_in(Backend::Team.home());
    let replica = server.replica();
    let mut feed = Feed::open(&replica.first_admin(), "");
    server.admin.publish("tides", "Text.");
    end(&server.admin);
    assert_eq!(feed.until_end(), ["pointer.moved tides"]);
}
