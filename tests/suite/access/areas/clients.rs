//! Git, links and ClawHub.

use serde_json::json;

use super::{Area, World, owned};

pub const AREA: Area = Area { rows, fill };

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET /git/{repository}/info/refs?service=git-upload-pack",     "u--_-yyyy_yyyn", ""),
    ("POST /git/{repository}/git-upload-pack",                      "u--_-yyyy_yyyn", "0000"),
    ("POST /api/v1/links",                                          "u--_-nnyy_nnnn", r#"{"scope": "project:{project}"}"#),
    ("GET /api/v1/links",                                           "uyy_yyyyy_nyyn", ""),
    ("DELETE /api/v1/links/{id}",                                   "u--_---yy_n-nn", ""),
    ("GET /links/{link}/.well-known/agent-skills/index.json",       "*", ""),
    ("GET /links/{link}/.well-known/agent-skills/{name}/skill.zip", "*", ""),
    ("GET /links/{link}/.well-known/skills/index.json",             "*", ""),
    ("GET /links/{link}/.well-known/skills/{name}/{path}",          "*", ""),
    ("GET /links/{link}/{name}/{path}",                             "*", ""),
];

const UPLOAD: &str = r#"{"path": "SKILL.md", "size": 0, "contentType": "text/plain",
    "sha256": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}"#;

/// With the place in a row of [`HUBS`] of what it gives: a list, a skill, a write, or a write
/// whose body no mock makes valid.
const HUB_ROUTES: &[(&str, usize, &str)] = &[
    ("GET /whoami", 0, ""),
    ("GET /search?q=text", 0, ""),
    ("GET /skills", 0, ""),
    ("GET /skills/{slug}", 1, ""),
    ("GET /skills/{slug}/versions", 1, ""),
    ("GET /skills/{slug}/versions/{version}", 1, ""),
    ("GET /skills/{slug}/file?path={path}", 1, ""),
    ("GET /resolve?slug={slug}&hash={hash}", 1, ""),
    ("GET /download?slug={slug}", 1, ""),
    ("POST /skills/-/upload-url", 2, UPLOAD),
    ("POST /skills/-/uploads", 3, ""),
    ("POST /skills", 3, "{}"),
];

#[rustfmt::skip]
const HUBS: &[(&str, [&str; 4])] = &[
    ("projects/{project}", ["u--_-yyyy_yyyn", "u--_-yyyy_yyyn", "u--_-nyyy_yynn", "u--_-nbbb_bbnn"]),
    ("agents/{agent}",     ["u--_-yyyy_yyyn", "u--_-yyyy_yyyn", "u--_-nyyy_nynn", "u--_-nbbb_nbnn"]),
    ("personal",           ["uyy_yyyyy_yyyn", "u--_----y_y-yn", "uyy_yyyyy_yynn", "ubb_bbbbb_bbnn"]),
    ("org",                ["uyy_yyyyy_yyyn", "u--_yyyyy_yyyn", "uyy_nnnny_nnnn", "ubb_nnnnb_nnnn"]),
    ("mirrors/{mirror}",   ["u--_yyyyy_yyyn", "u--_yyyyy_yyyn", "u--_nnnny_nnnn", "u--_nnnnb_nnnn"]),
    ("builtin",            ["uyy_yyyyy_yyyn", "uyy_yyyyy_yyyn", "unn_nnnnn_nnnn", "unn_nnnnn_nnnn"]),
];

fn rows() -> Vec<(String, &'static str, &'static str)> {
    let mut rows = owned(ROUTES);
    for (hub, expected) in HUBS {
        for &(route, kind, body) in HUB_ROUTES {
            let route = route.replacen(' ', &format!(" /clawhub/{hub}/api/v1"), 1);
            rows.push((route, expected[kind], body));
        }
    }
    rows
}

fn fill(world: &World, route: &str, placeholder: &str) -> Option<String> {
    let link = || {
        let made = world
            .admin
            .post("/api/v1/links", json!({"scope": "project:lab"}));
        made.expect(201)["id"].as_str().unwrap().to_owned()
    };
    Some(match placeholder {
        "repository" => "project-{project}.git".to_owned(),
        "id" => link(),
        "link" | "name" => "unknown".to_owned(),
        "version" if route.contains("builtin") => {
            let skill = world
                .admin
                .get("/clawhub/builtin/api/v1/skills/example-stats");
            skill.expect(200)["latestVersion"]["version"]
                .as_str()
                .unwrap()
                .to_owned()
        }
        "version" => "1.0.0".to_owned(),
        "hash" => "0".repeat(64),
        "slug" => {
            let scope = route
                .split('/')
                .nth(2)
                .unwrap()
                .replace("personal", "skills");
            world
                .skill(&format!("/api/v1/{scope}"), &world.admin)
                .replace('_', "-")
        }
        _ => return None,
    })
}
