//! A tenant with every kind of caller, and something fresh for each request to act on.

use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::atomic::{AtomicUsize, Ordering},
};

use reqwest::blocking::RequestBuilder;
use serde_json::json;

use super::{areas::mirrors, table::Row};
use crate::support::{Api, BASE, Backend, Home, Process, Response};

/// Three from outside the tenant, five of its people, then a tenant admin's agent, a service
/// account that is a member, and a tenant admin's read-only and SCIM tokens.
pub const CALLERS: [&str; 12] = [
    "anonymous",
    "other tenant",
    "operator",
    "outsider",
    "viewer",
    "member",
    "lead",
    "admin",
    "agent",
    "service",
    "read-only",
    "scim",
];

pub struct World {
    pub admin: Api,
    /// Each with a token that can stock its user's personal scope.
    callers: Vec<(Api, Api)>,
    listener: String,
    made: AtomicUsize,
    _server: Process,
    _home: Home,
}

impl World {
    pub fn new() -> Self {
        let home = Backend::chosen()
            .home()
            .with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.1/32");
        let server = Process::serve(&home);
        let operator = server.first_admin();
        let admin = operator.tenant("acme");
        for id in ["lab", "open"] {
            admin
                .post("/api/v1/projects", json!({ "id": id }))
                .expect(201);
        }
        admin
            .post("/api/v1/agents", json!({ "id": "bot", "project": "lab" }))
            .expect(201);
        mirrors::create(&admin);
        admin.user("gone", None);
        Response::of(
            admin
                .request(reqwest::Method::PATCH, "/api/v1/users/gone")
                .json(&json!({ "disabled": true })),
        )
        .expect(200);

        let issue = |path, body| {
            admin.with_token(
                admin.post(path, body).expect(201)["token"]
                    .as_str()
                    .unwrap(),
            )
        };
        let join = |project, id, role| {
            admin
                .put(
                    &format!("/api/v1/projects/{project}/members/{id}"),
                    json!({ "role": role }),
                )
                .expect(200)
        };
        let caller = |name| match name {
            "anonymous" => admin.with_token(""),
            "other tenant" => operator.tenant("globex"),
            "operator" => operator.clone(),
            "admin" => admin.clone(),
            "agent" => admin.agent(),
            "read-only" => issue(
                "/api/v1/tokens",
                json!({ "name": name, "kind": "human", "read_only": true }),
            ),
            "scim" => issue("/api/v1/tokens", json!({ "name": name, "kind": "scim" })),
            _ => {
                let api = issue(
                    "/api/v1/users",
                    json!({ "id": name, "service": name == "service" }),
                );
                join("open", name, "member");
                match name {
                    "outsider" => {}
                    "service" => drop(join("lab", name, "member")),
                    "lead" => drop(join("lab", name, "admin")),
                    role => drop(join("lab", name, role)),
                }
                api
            }
        };
        let with_owner = |name| {
            let api = caller(name);
            let is_admins = matches!(name, "anonymous" | "agent" | "read-only" | "scim");
            (api.clone(), if is_admins { admin.clone() } else { api })
        };
        let callers = CALLERS.map(with_owner).into();
        Self {
            admin,
            callers,
            listener: listener(),
            made: AtomicUsize::new(0),
            _server: server,
            _home: home,
        }
    }

    pub fn caller(&self, name: &str) -> &Api {
        &self.callers[CALLERS.iter().position(|known| *known == name).unwrap()].0
    }

    /// The row's request by the caller in that column, on things made for it alone.
    pub fn request(&self, row: &Row, column: usize) -> RequestBuilder {
        let (api, owner) = &self.callers[column];
        self.request_with(row, api, |placeholder| match placeholder {
            _ if let own @ Some(_) = (row.fill)(self, &row.route, placeholder) => own,
            "name" => Some(self.skill(&row.route, owner)),
            "id" => Some(self.thing(&row.route)),
            "user" => Some(self.user()),
            _ => None,
        })
    }

    /// `given` fills a placeholder, or leaves it to its usual value.
    pub fn request_with(
        &self,
        row: &Row,
        api: &Api,
        given: impl Fn(&str) -> Option<String>,
    ) -> RequestBuilder {
        let mut text = format!("{} {}", row.route, row.body);
        let (new, listener) = (self.fresh(), &*self.listener);
        let usual = [
            ("project", "lab"),
            ("agent", "bot"),
            ("mirror", "up"),
            ("tenant", "acme"),
            ("path", "SKILL.md"),
            ("tag", "stable"),
            ("listener", listener),
        ];
        let fresh = ["new", "name", "id", "user"].map(|name| (name, &*new));
        let usual = HashMap::<_, _>::from_iter(usual.into_iter().chain(fresh));
        // A value may hold a placeholder itself.
        while let Some(placeholder) = first_placeholder(&text) {
            let value = given(&placeholder)
                .or_else(|| usual.get(&*placeholder).map(ToString::to_string))
                .or_else(|| (row.fill)(self, &row.route, &placeholder));
            let value = value.unwrap_or_else(|| panic!("{}: {placeholder}", row.route));
            text = text.replace(&format!("{{{placeholder}}}"), &value);
        }
        let [method, path, body] = text.splitn(3, ' ').collect::<Vec<_>>().try_into().unwrap();
        api.request(method.parse().unwrap(), path)
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .body(body.to_owned())
    }

    pub fn fresh(&self) -> String {
        format!("n{}", self.made.fetch_add(1, Ordering::Relaxed))
    }

    /// A recipe with two versions and a tag, in the scope of `route`.
    pub fn skill(&self, route: &str, owner: &Api) -> String {
        let (api, base) = match route.split('/').nth(3).unwrap() {
            "builtin" => return "example_stats".to_owned(),
            "skills" => (owner, "/api/v1/skills"),
            "org" => (&self.admin, "/api/v1/org/skills"),
            "agents" => (&self.admin, "/api/v1/agents/bot/skills"),
            "mirrors" => return mirrors::skill(&self.admin, route),
            _ => (&self.admin, BASE),
        };
        let name = self.fresh();
        for text in ["One.", "Two."] {
            api.put(
                &format!("{base}/{name}"),
                json!({ "files": { "SKILL.md": text } }),
            )
            .expect(201);
        }
        if route.contains("{tag}") {
            api.put(
                &format!("{base}/{name}/tags/stable"),
                json!({ "version_id": "2" }),
            )
            .expect(200);
        }
        name
    }

    fn user(&self) -> String {
        let id = self.fresh();
        self.admin.user(&id, None);
        id
    }

    /// The id of a new thing of the kind that `route` is about. A proposal or token is the member's.
    fn thing(&self, route: &str) -> String {
        let create = |route, field: &str| {
            let created = Response::of(self.request_with(&Row::of(route), &self.admin, |_| None));
            created.expect(201)[field].as_str().unwrap().to_owned()
        };
        let member = self.caller("member");
        let made = match route.split('/').nth(3).unwrap() {
            "proposals" | "decisions" => {
                member.put_code(&self.fresh(), "").expect(202)["proposal_id"].clone()
            }
            "tokens" => member
                .post("/api/v1/tokens", json!({ "name": "t", "kind": "agent" }))
                .expect(201)["id"]
                .clone(),
            "users" => return self.user(),
            "Users" => return create("POST /scim/v2/Users", "id"),
            "trusts" => return create("POST /api/v1/trusts", "id"),
            "webhooks" => {
                // There may be only so many.
                for old in self.admin.get("/api/v1/webhooks").expect(200)["webhooks"]
                    .as_array()
                    .unwrap()
                {
                    self.admin
                        .delete(&format!("/api/v1/webhooks/{}", old["id"].as_str().unwrap()))
                        .expect(204);
                }
                return create("POST /api/v1/webhooks", "id");
            }
            _ => return self.fresh(),
        };
        made.as_str().unwrap().to_owned()
    }
}

fn first_placeholder(text: &str) -> Option<String> {
    let words = text
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split_once('}'));
    let is_word = |word: &&str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    words.map(|(word, _)| word).find(is_word).map(str::to_owned)
}

/// The URL of a server that accepts every webhook.
fn listener() -> String {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", socket.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in socket.incoming().flatten() {
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            let _ = stream.write_all(b"HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n");
        }
    });
    url
}
