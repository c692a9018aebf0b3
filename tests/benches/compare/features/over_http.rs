//! The features that are one request: the API's, MCP's, ClawHub's and the web pages.

use anyhow::{Result, ensure};
use reqwest::Method;
use reqwest::header::{ACCEPT, COOKIE};
use serde_json::{Value, json};

use super::Feature;
use super::case::{Case, NAME};
use crate::server::{BASE, SCOPE, document_path};
use crate::{api, clients, process};

pub const API: &[Feature] = &[
    ("read a file", |case| get(case, &document_path(NAME))),
    ("read a file of version 1", |case| {
        get(case, &format!("{}?version=1", document_path(NAME)))
    }),
    ("load", |case| {
        get(case, &format!("/api/v1/view/skills/{NAME}?scope={SCOPE}"))
    }),
    ("history", |case| {
        get(case, &format!("{BASE}/{NAME}/versions"))
    }),
    ("checks", |case| get(case, &format!("{BASE}/{NAME}/checks"))),
    ("a link's index", |case| {
        let index = clients::new_index(&case.admin)?;
        case.time_request(case.admin.anonymous(Method::GET, &index))
    }),
];

pub const MCP: &[Feature] = &[
    ("`search_skills`", |case| {
        tool(case, "search_skills", json!({ "query": "tide table" }))
    }),
    ("`load_skill`", |case| {
        tool(case, "load_skill", json!({ "name": NAME }))
    }),
    ("`skill_history`", |case| {
        tool(case, "skill_history", json!({ "name": NAME }))
    }),
    ("`edit_skill`", |case| {
        let edit = json!({ "name": NAME, "path": "SKILL.md", "content": case.edit()? });
        tool(case, "edit_skill", edit)
    }),
    ("`skills/list`", |case| call(case, "skills/list", json!({}))),
];

pub const CLAWHUB: &[Feature] = &[
    ("describe", |case| clawhub(case, "skills/tide-table")),
    ("versions", |case| {
        clawhub(case, "skills/tide-table/versions")
    }),
    ("download", |case| clawhub(case, "download?slug=tide-table")),
    ("resolve an edited copy", |case| {
        let unknown = "0".repeat(64);
        clawhub(case, &format!("resolve?slug=tide-table&hash={unknown}"))
    }),
];

pub const WEB: &[Feature] = &[
    ("catalog", |case| page(case, "/projects/lab")),
    ("skill", |case| skill_page(case, "")),
    ("`kernel.py`", |case| skill_page(case, "/files/kernel.py")),
    ("history", |case| skill_page(case, "/history")),
    ("editor", |case| skill_page(case, "/edit")),
    ("review", |case| {
        let id = case.propose_edit()?;
        page(case, &format!("/review/{id}"))
    }),
];

fn get(case: &mut Case<'_>, path: &str) -> Result<f64> {
    case.time_request(case.admin.request(Method::GET, path))
}

fn clawhub(case: &mut Case<'_>, route: &str) -> Result<f64> {
    get(case, &format!("/clawhub/projects/lab/api/v1/{route}"))
}

fn skill_page(case: &mut Case<'_>, tab: &str) -> Result<f64> {
    page(case, &format!("/projects/lab/skills/{NAME}{tab}"))
}

fn page(case: &mut Case<'_>, path: &str) -> Result<f64> {
    let request = case.admin.anonymous(Method::GET, path);
    case.time_request(request.header(COOKIE, case.admin.sign_in()?))
}

fn tool(case: &mut Case<'_>, name: &str, arguments: Value) -> Result<f64> {
    let params = json!({ "name": name, "arguments": arguments });
    call(case, "tools/call", params)
}

fn call(case: &mut Case<'_>, method: &str, params: Value) -> Result<f64> {
    let request = (case.admin.request(Method::POST, "/mcp?project=lab"))
        .header(ACCEPT, "application/json, text/event-stream")
        .header("MCP-Protocol-Version", "2025-11-25")
        .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
    case.settle()?;
    let mut reply = Vec::new();
    let seconds = process::timed(|| Ok(api::send(request)?.copy_to(&mut reply)?))?;
    let reply: Value = serde_json::from_slice(&reply)?;
    let is_done = reply["result"].is_object() && reply["result"]["isError"] != true;
    ensure!(is_done, "{method} failed: {reply}");
    Ok(seconds)
}
