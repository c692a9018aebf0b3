//! Evaluations, and reports of real runs.

use serde_json::json;

use super::{Area, World, jobs, owned};
use crate::support::BASE;

pub const AREA: Area = Area {
    rows: || owned(ROUTES),
    fill,
};

#[rustfmt::skip]
const ROUTES: &[(&str, &str, &str)] = &[
    ("POST /api/v1/projects/{project}/evaluations",              "u--_-nyyy_yynn", r#"{"skill": "{scored}", "provider": "{judge}"}"#),
    ("GET /api/v1/projects/{project}/evaluations/{run}",         "u--_--yyy_y-yn", ""),
    ("POST /api/v1/view/outcomes?project={project}",             "u--_-yyyy_yynn", r#"{"skill": "{name}", "outcome": "success"}"#),
    ("GET /api/v1/view/insights?project={project}&name={name}",  "u--_-nyyy_yynn", ""),
];

fn fill(world: &World, _: &str, placeholder: &str) -> Option<String> {
    let scored = || {
        let document = "---\nname: scored\nevals: [{name: one, run: echo 1}]\n---\nText.\n";
        let files = json!({ "files": { "SKILL.md": document } });
        world.admin.put(&format!("{BASE}/scored"), files);
        "scored".to_owned()
    };
    Some(match placeholder {
        "scored" => scored(),
        "judge" => jobs::provider(world),
        "run" => {
            let asked = json!({ "skill": scored(), "provider": jobs::provider(world) });
            let member = world.caller("member");
            let run = member.post("/api/v1/projects/lab/evaluations", asked);
            run.expect(201)["id"].as_str().unwrap().to_owned()
        }
        _ => return None,
    })
}
