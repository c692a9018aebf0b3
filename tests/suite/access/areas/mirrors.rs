//! Mirrors, and the one, `up`, whose skills the rows of every scope act on.

use std::sync::{
    LazyLock,
    atomic::{AtomicUsize, Ordering},
};

use serde_json::json;

use super::{Area, World, owned};
use crate::{
    sources::{
        site::{Page, Site},
        zip_of,
    },
    support::{Api, document},
};

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill,
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/mirrors",                                 "uyy_nnnny_nnyn", ""),
    ("GET /api/v1/mirrors/{id}",                            "u--_nnnny_nnyn", ""),
    ("DELETE /api/v1/mirrors/{id}",                         "u--_nnnny_nnnn", ""),
    ("POST /api/v1/mirrors/{id}/sync?wait=true",            "u--_nnnny_nnnn", ""),
    ("POST /api/v1/mirrors/{mirror}/skills/{name}/rename",  "u--_nnnnn_nnnn", r#"{"to": "{new}"}"#),
    // Last, since it gives the other tenants a mirror of that id.
    ("PUT /api/v1/mirrors/{id}",                            "uyy_nnnny_nnnn", r#"{"source": "{listener}"}"#),
];

/// One for each request of each row.
const STOCK: usize = 250;

/// `/COUNT/TEXT.zip` holds that many recipes with that text.
static SITE: LazyLock<Site> = LazyLock::new(|| {
    Site::answering(|asked| {
        let (count, text) = asked.target[1..].split_once('/').unwrap();
        let file = |at| (format!("m{at}/SKILL.md"), document(&format!("m{at}"), text));
        let files: Vec<_> = (0..count.parse::<usize>().unwrap()).map(file).collect();
        Page::of(zip_of(&Vec::from_iter(
            files.iter().map(|(path, text)| (&**path, &**text)),
        )))
    })
});

fn set(admin: &Api, id: &str, path: &str) {
    let body = json!({ "source": format!("{}/{path}.zip", SITE.url), "recipes_go_live": true });
    assert!(admin.put(&format!("/api/v1/mirrors/{id}"), body).status < 300);
}

pub fn create(admin: &Api) {
    set(admin, "up", "1/none");
}

/// A recipe with two versions that nothing has touched yet.
pub fn skill(admin: &Api, route: &str) -> String {
    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    let taken = TAKEN.fetch_add(1, Ordering::Relaxed);
    if taken == 0 {
        for text in ["one", "two"] {
            set(admin, "up", &format!("{STOCK}/{text}"));
            admin
                .post("/api/v1/mirrors/up/sync?wait=true", json!({}))
                .expect(200);
        }
    }
    if route.contains("{tag}") {
        let tag = format!("/api/v1/mirrors/up/skills/m{taken}/tags/stable");
        admin.put(&tag, json!({ "version_id": "2" })).expect(200);
    }
    format!("m{taken}")
}

fn fill(world: &World, _: &str, placeholder: &str) -> Option<String> {
    (placeholder == "id").then(|| {
        set(&world.admin, "other", "1/text");
        "other".to_owned()
    })
}
