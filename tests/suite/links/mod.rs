//! Read-only links, and the indexes behind them.

mod clients;
mod indexes;
mod life;

use serde_json::{Value, json};

use crate::support::{Api, LAB, Response, column};

const LINKS: &str = "/api/v1/links";
const INDEX: &str = "/.well-known/agent-skills/index.json";
const LEGACY: &str = "/.well-known/skills/index.json";

struct Link {
    id: String,
    url: String,
}

impl Link {
    /// To the project.
    #[track_caller]
    fn by(admin: &Api) -> Self {
        Self::asked(admin, json!({ "scope": LAB }))
    }

    #[track_caller]
    fn asked(admin: &Api, body: Value) -> Self {
        let made = admin.post(LINKS, body).expect(201);
        let field = |name: &str| made[name].as_str().unwrap().to_owned();
        Self {
            id: field("id"),
            url: field("url"),
        }
    }

    fn secret(&self) -> &str {
        self.url.rsplit('/').next().unwrap()
    }

    fn get(&self, path: &str) -> Response {
        fetch(&format!("{}{path}", self.url))
    }

    #[track_caller]
    fn names(&self, index: &str) -> Value {
        column(&self.get(index).expect(200)["skills"], "name")
    }

    fn revoke(&self, admin: &Api) -> Response {
        admin.delete(&format!("{LINKS}/{}", self.id))
    }
}

/// With no credentials.
fn fetch(url: &str) -> Response {
    let (url, token) = (url.to_owned(), String::new());
    Api { url, token }.get("")
}

/// Publishes `tides` and `winds` in the collection `sea`, and `sea` and `lone_wolf` outside it.
fn stock(admin: &Api) {
    let home = admin.home();
    let collection = r#"{"id": "sea", "prompt_line": "{count} skills"}"#;
    home.write("all/group/COLLECTION.json", collection);
    for name in ["all/group/tides", "all/group/winds", "all/sea"] {
        home.skill(name, "Text.");
    }
    let lax = "---\nname: lone_wolf\ndescription: Use when: alone\n---\n\nHowl.\n";
    home.write("all/lone_wolf/SKILL.md", lax);
    home.write("all/lone_wolf/notes/a page.html", "<script></script>");
    home.ok(&["push", "all", "--scope", LAB]);
}
