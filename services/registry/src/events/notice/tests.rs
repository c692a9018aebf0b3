use std::sync::Arc;

use serde_json::{Value, json};
use skillyard_domain::{Bounds, Role, Scope, TokenKind, User};

use super::*;

fn actor(id: &str, role: Option<Role>) -> Actor {
    let user = User {
        id: id.parse().unwrap(),
        admin: id == "admin",
        operator: false,
        service: false,
        disabled: false,
        roles: Vec::from_iter(role.map(|role| ("lab".parse().unwrap(), role)))
            .into_iter()
            .collect(),
    };
    Actor {
        user: Arc::new(user),
        kind: TokenKind::Human,
        bounds: Arc::default(),
    }
}

fn bounded(actor: Actor, bounds: Value) -> Actor {
    let bounds: Bounds = serde_json::from_value(bounds).unwrap();
    Actor {
        bounds: bounds.into(),
        ..actor
    }
}

/// An event of that type about `tides`, by `mia`.
fn record(kind: &str, scope: &str, mut event: Value) -> Record {
    let common = json!({
        "type": kind, "scope": scope, "name": "tides", "cause": "installed", "generation": 1,
        "tag": "stable", "version_id": format!("sha256:{}", "0".repeat(64)),
        "proposal_id": "p", "push_id": "q", "author": "mia", "state": "open", "token_id": "t",
    });
    for (field, value) in common.as_object().unwrap() {
        event[field] = value.clone();
    }
    serde_json::from_value(json!({
        "format": 1, "tenant": "default", "epoch": 1, "sequence": 1, "at": 1, "event": event,
        "origin": { "user": "mia", "kind": "human", "channel": "api" },
    }))
    .unwrap()
}

fn who_hears(record: &Record) -> String {
    let people = [
        actor("mia", Some(Role::Member)),
        actor("peer", Some(Role::Member)),
        actor("lead", Some(Role::Admin)),
        actor("outsider", None),
        actor("admin", None),
    ];
    let audiences = people
        .iter()
        .map(|actor| (actor.user.id.as_str(), Audience::Caller(actor)))
        .chain([("webhook", Audience::Webhook)]);
    let heard = audiences.filter(|(_, audience)| notice(record, *audience).is_some());
    heard.map(|(id, _)| id).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_event_reaches_its_audience_and_nobody_else() {
    let (live, draft) = (&["pointer_moved", "tag_moved"][..], &["draft_stored"][..]);
    let review = &["proposal_changed", "proposal_commented"][..];
    for (kinds, scope, expected) in [
        (live, "org", "mia peer lead outsider admin webhook"),
        (live, "project:lab", "mia peer lead admin webhook"),
        (live, "agent:lab/bot", "mia peer lead admin webhook"),
        (live, "personal:mia", "mia"),
        (draft, "project:lab", "mia lead admin webhook"),
        (draft, "personal:mia", "mia admin"),
        (review, "project:lab", "mia lead admin webhook"),
        (review, "personal:mia", "mia admin webhook"),
        // Its author is not in that project, or no longer.
        (review, "project:other", "admin webhook"),
        (&["token_revoked", "tenant_created"], "org", ""),
    ] {
        for kind in kinds {
            let heard = who_hears(&record(kind, scope, json!({})));
            assert_eq!(heard, expected, "{kind} in {scope}");
        }
    }
}

#[test]
fn a_token_hears_only_within_its_bounds() {
    for kind in ["pointer_moved", "draft_stored", "proposal_changed"] {
        let record = record(kind, "project:lab", json!({}));
        let hears = |bounds| {
            let admin = bounded(actor("admin", None), bounds);
            notice(&record, Audience::Caller(&admin)).is_some()
        };
        assert!(hears(json!({ "skills": ["tides"], "projects": ["lab"] })));
        assert!(!hears(json!({ "skills": ["other"] })));
        assert!(!hears(json!({ "projects": ["other"] })));
    }
}

#[test]
fn a_move_names_nothing_else_that_is_hidden() {
    let more = json!({ "other_name": "secret", "promoted_from": "project:lab" });
    let moved = record("pointer_moved", "org", more);
    let told = |actor| {
        let detail = notice(&moved, Audience::Caller(&actor)).unwrap().detail;
        [
            detail.other_name.is_some(),
            detail.promoted_from.is_some(),
            detail.proposal_id.is_some(),
        ]
    };
    assert_eq!(told(actor("admin", None)), [true; 3]);
    let narrow = bounded(actor("outsider", None), json!({ "skills": ["tides"] }));
    assert_eq!(told(narrow), [false; 3]);

    let more = json!({ "promoted_from": "personal:mia" });
    let moved = record("pointer_moved", "org", more);
    let source = |audience| notice(&moved, audience).unwrap().detail.promoted_from;
    let [mia, admin] = ["mia", "admin"].map(|id| actor(id, None));
    assert_eq!(source(Audience::Caller(&mia)), Some(Scope::Personal));
    assert_eq!(source(Audience::Caller(&admin)), None);
    assert_eq!(source(Audience::Webhook), None);
}

#[test]
fn a_switch_is_heard_only_by_those_whose_view_it_changes() {
    let hears = |level: &str, scope: &str, role| {
        let event =
            json!({ "type": "switch_set", "level": level, "scope": scope, "name": "tides" });
        let stored = |scope: &Scope| {
            scope
                .to_string()
                .replace("agent:", "agent:lab/")
                .parse()
                .ok()
        };
        changes_view(
            &serde_json::from_value(event).unwrap(),
            &actor("mia", role),
            stored,
        )
    };
    for (level, scope) in [
        ("project:lab", "org"),
        ("tenant", "project:lab"),
        ("tenant", "agent:bot"),
    ] {
        assert!(hears(level, scope, Some(Role::Viewer)));
        assert!(!hears(level, scope, None));
    }
    assert!(hears("user:mia", "org", None));
    assert!(!hears("user:peer", "org", None));
}
