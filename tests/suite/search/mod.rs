//! Searching the view.

mod corpus;
mod freshness;
mod visibility;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Api, BASE, LAB, Response, Server};

const ORG: &str = "/api/v1/org/skills";

/// Searches from the project, with `more` as further parameters.
fn search(api: &Api, query: &str, more: &[(&str, &str)]) -> Response {
    let request = api.request(Method::GET, "/api/v1/view/search?project=lab");
    Response::of(request.query(&[("q", query)]).query(more))
}

/// One field of each hit.
#[track_caller]
fn column(answer: &Value, field: &str) -> Vec<String> {
    let hits = answer["results"].as_array().unwrap().iter();
    hits.map(|hit| hit[field].as_str().unwrap().to_owned())
        .collect()
}

#[track_caller]
fn found(api: &Api, query: &str, more: &[(&str, &str)]) -> Vec<String> {
    column(&search(api, query, more).expect(200), "name")
}

#[track_caller]
fn put(api: &Api, base: &str, name: &str, frontmatter: &str, body: &str) {
    let text = format!("---\nname: {name}\n{frontmatter}\n---\n\n{body}\n");
    let files = json!({ "files": { "SKILL.md": text, "references/more.md": "Narwhals." } });
    api.put(&format!("{base}/{name}"), files).expect(201);
}

#[test]
fn a_skill_is_found_by_task_name_prefix_typo_and_in_chinese_and_japanese() {
    let server = Server::start().without_library();
    let api = &server.admin;
    for (name, description, body) in [
        ("tide_table", "Predicts tides", "Harmonics of a harbour."),
        ("tide-table-printer", "Prints a tide table", "# Tide table"),
        ("barometer", "Reads air pressure", "Storms move tides."),
        ("tianqi", "查询上海的天气预报", "海上风浪"),
        ("honyaku", "日本語のドキュメントを翻訳する", "辞書"),
    ] {
        put(
            api,
            BASE,
            name,
            &format!("description: {description}"),
            body,
        );
    }
    for (query, name) in [
        ("predicting harbour harmonics", "tide_table"),
        ("tide-table", "tide_table"),
        ("printing tide tables", "tide-table-printer"),
        ("STORM", "barometer"),
        ("baro", "barometer"),
        ("baromteer", "barometer"),
        ("明天天气怎么样", "tianqi"),
        ("ドキュメント翻訳", "honyaku"),
    ] {
        assert_eq!(found(api, query, &[])[0], name, "{query}");
    }
    for nothing in ["narwhals", "?!", "\0"] {
        assert_eq!(found(api, nothing, &[]), [""; 0], "{nothing}");
    }
    let hit = &search(api, "storm", &[]).expect(200)["results"][0];
    assert_eq!(hit["description"], "Reads air pressure");
    assert!(hit["score"].as_f64().unwrap() > 0.0);
}

#[test]
fn filters_come_before_the_limit_and_ties_go_by_name() {
    let server = Server::start().without_library();
    let (api, home) = (&server.admin, server.admin.home());
    for name in ["f", "e", "d", "c", "b", "a"] {
        api.publish(name, "Tides, tides and tides.");
    }
    let weak = "Once in a while this long text speaks of tides.";
    put(api, BASE, "tagged", "description: One\ntags: [Ocean]", weak);
    put(api, ORG, "shared", "description: One", weak);
    home.skill("sea/member", weak);
    let collection = r#"{"id": "sea", "prompt_line": "Tides"}"#;
    home.write("sea/COLLECTION.json", collection);
    home.ok(&["push", "sea", "--scope", LAB]);

    assert_eq!(found(api, "tides", &[]), ["a", "b", "c", "d", "e"]);
    assert_eq!(found(api, "tides", &[("limit", "50")]).len(), 9);
    for (filter, name) in [
        (("tag", "oCEAN"), "tagged"),
        (("scope", "org"), "shared"),
        (("collection", "sea"), "member"),
    ] {
        assert_eq!(found(api, "tides", &[filter, ("limit", "2")]), [name]);
        let flag = format!("--{}={}", filter.0, filter.1);
        let mut args = vec!["search", "tides", &flag, "--json"];
        args.extend((filter.0 != "scope").then_some("--project=lab"));
        let printed = home.ok(&args);
        assert_eq!(column(&printed.json(), "name"), [name]);
    }
    search(api, "tides", &[("collection", "land")]).error(404, "skill_not_found");
}

#[test]
fn a_query_out_of_bounds_is_refused() {
    let server = Server::start();
    let api = &server.admin;
    search(api, &"潮".repeat(2000), &[]).expect(200);
    let too_long = search(api, &"潮".repeat(2001), &[]).error(400, "bad_request");
    assert!(too_long.contains("2000"), "{too_long}");
    search(api, " ", &[]).error(400, "bad_request");
    api.get("/api/v1/view/search").error(400, "bad_request");
    for limit in ["0", "51", "many"] {
        search(api, "tides", &[("limit", limit)]).error(400, "bad_request");
    }
}

#[test]
fn the_command_joins_its_words_and_prints_a_table() {
    let server = Server::start().without_library();
    server.admin.publish("almanac", "Neap tides.");
    server.admin.publish("breezes", "Tides, neap.");
    let home = server.admin.home();
    let table = home.ok(&["search", "tides", "neap", "--scope", LAB, "--limit=1"]);
    let rows: Vec<_> = table.stdout.lines().collect();
    assert!(
        rows.len() == 2 && rows[1].starts_with("breezes"),
        "{rows:?}"
    );
    let none = home.ok(&["search", "narwhals"]);
    assert!(none.stdout.is_empty() && none.stderr.contains("no skill matches"));
}
