//! Mirrors of archives, indexes, git and other Skillyards, all on loopback.

mod peers;
mod real;
mod review;
mod running;
mod settings;

use serde_json::{Value, json};

use crate::{
    sources::{
        site::{Page, Site},
        zip_of,
    },
    support::{Api, Backend, Home, Response, Server, document},
};

const MIRROR: &str = "/api/v1/mirrors/up";
const SKILLS: &str = "/api/v1/mirrors/up/skills";

fn home() -> Home {
    Backend::chosen()
        .home()
        .with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.1/32")
}

fn try_sync(admin: &Api) -> Response {
    admin.post(&format!("{MIRROR}/sync?wait=true"), json!({}))
}

#[track_caller]
fn sync(admin: &Api) -> Value {
    try_sync(admin).expect(200)["last_sync"].clone()
}

/// Proposed, made live and unchanged.
fn counts(report: &Value) -> [u64; 3] {
    ["proposed", "activated", "unchanged"].map(|field| report[field].as_u64().unwrap())
}

#[track_caller]
fn decide(admin: &Api, ruling: &str, report: &Value) {
    let body = json!({ "ruling": ruling, "ids": [report["push_id"]] });
    admin.post("/api/v1/decisions", body).expect(200);
}

/// The last line of the recipe that the mirror serves under that name.
fn served(api: &Api, name: &str) -> Option<String> {
    let file = api.get(&format!("{SKILLS}/{name}/files/SKILL.md"));
    (file.status != 404).then(|| file.text().lines().last().unwrap().to_owned())
}

/// The mirror once no sync is left to run, and one has.
fn settled(admin: &Api) -> Value {
    let mut looks = (0..3000).map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        admin.get(MIRROR).expect(200)
    });
    let done = looks.find(|it| it["syncing"] == false && it["last_sync"].is_object());
    done.expect("the sync never ended")
}

/// Recipes by name and text, and any other files.
fn archive(recipes: &[(&str, &str)], more: &[(&str, &str)]) -> Page {
    let file = |(name, text): &(&str, &str)| {
        let folder = name.rsplit('/').next().unwrap();
        (format!("{name}/SKILL.md"), document(folder, text))
    };
    let recipes: Vec<_> = recipes.iter().map(file).collect();
    let files = recipes.iter().map(|(path, text)| (&**path, &**text));
    Page::of(zip_of(&Vec::from_iter(files.chain(more.iter().copied()))))
}

/// A server whose mirror `up` follows an archive.
struct Following {
    server: Server,
    site: Site,
}

impl Following {
    fn start(mut settings: Value) -> Self {
        let (server, site) = (Server::start_in(home()), Site::start());
        settings["source"] = format!("{}/skills.zip", site.url).into();
        server.admin.put(MIRROR, settings).expect(201);
        Self { server, site }
    }

    /// Changes the archive, and syncs.
    #[track_caller]
    fn offer(&self, recipes: &[(&str, &str)], more: &[(&str, &str)]) -> Value {
        self.site.put("/skills.zip", archive(recipes, more));
        sync(&self.server.admin)
    }
}

/// No answer holds it, and no file of the server's.
#[track_caller]
fn assert_kept_secret(server: &Server, secret: &str) {
    for path in [
        "/api/v1/mirrors",
        "/api/v1/audit",
        &format!("{SKILLS}/a/versions"),
    ] {
        assert!(!server.admin.get(path).text().contains(secret), "{path}");
    }
    let root = server.home().path();
    for path in crate::support::tree(root).keys() {
        let bytes = std::fs::read(root.join(path)).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{path}");
    }
}
