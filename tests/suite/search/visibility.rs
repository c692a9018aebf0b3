//! What a caller is not offered is not found, and what they may not see leaves no trace.

use serde_json::json;

use super::{ORG, column, found, put, search};
use crate::support::{BASE, Server};

#[test]
fn a_hidden_skill_changes_no_byte_of_an_answer() {
    let server = Server::start();
    let admin = &server.admin;
    admin.publish("tide_table", "Neap tides in a harbour.");
    admin.publish("barometer", "Storms move tides.");
    let member = admin.user("ada", Some("member"));
    let limits = json!({ "name": "few", "kind": "agent", "skills": ["tide-table", "barometer"] });
    let token = admin.post("/api/v1/tokens", limits).expect(201);
    let limited = admin.with_token(token["token"].as_str().unwrap());
    let queries = ["neap tides", "tide", "baromter", "baro", "storms", "stomrs"];
    let answers = |api| queries.map(|query| search(api, query, &[]).text());
    let (for_member, for_limited) = (answers(&member), answers(&limited));
    assert_eq!(found(&limited, "baromter", &[]), ["barometer"]);

    let hide = |api, base| {
        for name in ["storms", "baromter", "neap-tides"] {
            put(api, base, name, "description: Neap tides", "Baro tide.");
        }
    };
    let stranger = admin.tenant("other");
    hide(&stranger, ORG);
    hide(admin, "/api/v1/skills");
    assert_eq!(found(admin, "stomrs", &[]), ["storms"]);
    assert_eq!(answers(&member), for_member);

    hide(admin, BASE);
    assert_ne!(answers(&member), for_member);
    assert_eq!(answers(&limited), for_limited);
    search(&admin.user("bob", None), "tides", &[]).expect(404);
}

#[test]
fn what_is_shadowed_or_switched_off_is_not_found() {
    let server = Server::start().without_library();
    let api = &server.admin;
    put(api, BASE, "almanac", "description: One", "Neap tides.");
    put(api, ORG, "almanac", "description: One", "Ebb tides.");
    let scopes = |query, names| {
        let answer = search(api, query, &[("names", names)]).expect(200);
        column(&answer, "scope")
    };
    assert_eq!(scopes("neap", "shadow"), [""; 0]);
    assert_eq!(scopes("tides", "shadow"), ["org"]);
    assert_eq!(scopes("tides", "qualify"), ["org", "project:lab"]);

    let switch = json!({ "name": "org/almanac", "level": "tenant", "state": "disabled" });
    api.put("/api/v1/switches", switch).expect(200);
    assert_eq!(scopes("tides", "shadow"), ["project:lab"]);
}
