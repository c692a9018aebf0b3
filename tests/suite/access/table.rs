//! Every route, a body that it accepts, and what each kind of caller gets.
//!
//! The columns are the callers of [`super::world::CALLERS`]. A letter is `y`es, `p`roposed,
//! `u`nauthorized, `n`ot allowed, `-` for not found, `m` for no such method, or `b` for let in with a body that no mock
//! makes valid. The other tenant's admin and the operator get `y` where a route is about their own
//! tenant. A `*` marks a route that takes no token, and answers all alike.

use super::{areas::AREAS, world::World};

pub struct Row {
    pub route: String,
    pub body: &'static str,
    pub expected: String,
    pub fill: fn(&World, &str, &str) -> Option<String>,
}

const RECIPE: &str = r#"{"files": {"SKILL.md": "Another text."}}"#;
const FIRST: &str = r#"{"version_id": "1"}"#;
const TRUST: &str = r#"{"name": "{new}", "issuer": "https://issuer.invalid", "audience": "yard",
    "subject": "{new}", "account": "service", "kind": "agent", "jwks": {"keys": [{"kty": "OKP",
    "crv": "Ed25519", "kid": "k", "x": "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8"}]}}"#;
const WEBHOOK: &str = r#"{"url": "{listener}", "events": ["proposal.opened"], "scopes": ["org"]}"#;
const SCIM_USER: &str = r#"{"userName": "{new}", "active": true}"#;

#[derive(Clone, Copy)]
enum Use {
    List,
    Read,
    Put,
    Change,
    Promote,
}

/// What every scope serves.
const SKILL_ROUTES: &[(&str, &str, Use)] = &[
    ("GET ", "", Use::List),
    ("GET /{name}", "", Use::Read),
    ("GET /{name}/files/{path}", "", Use::Read),
    ("GET /{name}/versions", "", Use::Read),
    ("GET /{name}/diff?from=1", "", Use::Read),
    ("GET /{name}/checks", "", Use::Read),
    ("GET /{name}/uses", "", Use::Read),
    ("PUT /{name}", RECIPE, Use::Put),
    ("POST /{name}/rollback", FIRST, Use::Change),
    ("POST /{name}/activate", FIRST, Use::Change),
    ("POST /{name}/rename", r#"{"to": "{new}"}"#, Use::Change),
    ("DELETE /{name}", "", Use::Change),
    ("PUT /{name}/tags/{tag}", FIRST, Use::Change),
    ("DELETE /{name}/tags/{tag}", "", Use::Change),
    (
        "POST /{name}/promote",
        r#"{"to": "project:open"}"#,
        Use::Promote,
    ),
];

/// By [`Use`]. Everyone in the tenant is a member of the project `open`.
#[rustfmt::skip]
const SCOPES: &[(&str, [&str; 5])] = &[
    ("/api/v1/projects/{project}/skills", ["u--_-yyyy_yyyn", "u--_-yyyy_yyyn", "u--_-nyyy_pynn", "u--_-nyyy_pynn", "u--_-yyyy_pynn"]),
    ("/api/v1/agents/{agent}/skills",     ["u--_-yyyy_yyyn", "u--_-yyyy_yyyn", "u--_-nyyy_nynn", "u--_-nyyy_nynn", "u--_-yyyy_pynn"]),
    ("/api/v1/skills",                    ["uyy_yyyyy_yyyn", "uyy_yyyyy_yyyn", "uyy_yyyyy_pynn", "uyy_yyyyy_pynn", "u--_yyyyy_pynn"]),
    ("/api/v1/org/skills",                ["uyy_yyyyy_yyyn", "u--_yyyyy_yyyn", "uyy_nnnny_nnnn", "u--_nnnny_nnnn", "u--_yyyyy_pynn"]),
    ("/api/v1/mirrors/{mirror}/skills",   ["u--_yyyyy_yyyn", "u--_yyyyy_yyyn", "u--_nnnnn_nnnn", "u--_nnnny_nnnn", "u--_yyyyy_pynn"]),
    ("/api/v1/builtin/skills",            ["uyy_yyyyy_yyyn", "uyy_yyyyy_yyyn", "unn_nnnnn_nnnn", "unn_nnnnn_nnnn", "u--_bbbbb_bbnn"]),
];

#[rustfmt::skip]
const OTHER_ROUTES: &[(&str, &str, &str)] = &[
    ("GET /api/v1/builtin/skills/{name}/versions",          "u--_-----_---n", ""),
    ("GET /api/v1/view/skills?project={project}",           "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/view/skills/{name}?agent={agent}",        "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/view/resolve?name={name}&project={project}","u--_-yyyy_yyyn", ""),
    ("GET /api/v1/view/file?name={name}&project={project}", "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/view/search?q=text&project={project}",    "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/view/prompt?project={project}",           "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/view/imports?project={project}",          "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/view/catalog?project={project}",          "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/view/costs?project={project}",            "u--_-yyyy_yyyn", ""),
    ("POST /api/v1/view/rivals?project={project}",          "u--_-yyyy_yyyn", r#"{"skills": []}"#),
    ("PUT /api/v1/switches",                                "u--_-nnyy_nnnn", r#"{"name": "project:{project}/{name}", "level": "project:{project}", "state": "disabled"}"#),
    ("POST /mcp",                                           "uyy_yyyyy_yyyn", r#"{"jsonrpc": "2.0", "id": 1, "method": "ping"}"#),
    ("GET /mcp",                                            "umm_mmmmm_mmmn", ""),
    ("POST /api/v1/bundles",                                "u--_-yyyy_yyyn", r#"{"scope": "project:{project}", "all": true}"#),
    ("POST /api/v1/pushes/plan?scope=project:{project}",    "u--_-nyyy_yynn", r#"{"items": []}"#),
    ("POST /api/v1/pushes?scope=project:{project}",         "u--_-nbbb_bbnn", "no stream"),
    ("GET /api/v1/limits",                                  "uyy_yyyyy_yyyn", ""),

    ("GET /api/v1/proposals?scope=project:{project}",       "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/review-queue",                            "uyy_yyyyy_yyyn", ""),
    ("GET /api/v1/proposals/{id}",                          "u--_--yyy_y-yn", ""),
    ("POST /api/v1/proposals/{id}/comments",                "u--_--yyy_y-nn", r#"{"text": "Why?"}"#),
    ("POST /api/v1/proposals/{id}/approve",                 "u--_--nyy_n-nn", ""),
    ("POST /api/v1/proposals/{id}/reject",                  "u--_--nyy_n-nn", ""),
    ("POST /api/v1/proposals/{id}/withdraw",                "u--_--ynn_n-nn", ""),
    ("POST /api/v1/decisions",                              "u--_--nyy_n-nn", r#"{"ruling": "approve", "ids": ["{id}"]}"#),
    ("GET /api/v1/policy",                                  "uyy_yyyyy_yyyn", ""),
    ("PUT /api/v1/policy",                                  "uyy_nnnny_nnnn", r#"{"second_reviewer": false}"#),
    ("GET /api/v1/quota",                                   "uyy_nnnny_nnyn", ""),
    ("PUT /api/v1/quotas/{tenant}",                         "uny_nnnnn_nnnn", "{}"),
    ("POST /api/v1/handovers",                              "u--_nnnny_nnnn", r#"{"from": "gone", "to": "member"}"#),

    ("GET /api/v1/whoami",                                  "uyy_yyyyy_yyyn", ""),
    ("POST /api/v1/tenants",                                "uny_nnnnn_nnnn", r#"{"id": "{new}", "admin": "admin"}"#),
    ("GET /api/v1/tenants",                                 "uny_nnnnn_nnnn", ""),
    ("PATCH /api/v1/tenants/{tenant}",                      "uny_nnnnn_nnnn", r#"{"suspended": false}"#),
    ("DELETE /api/v1/tenants/{tenant}?abandon_jobs=what",   "unb_nnnnn_nnnn", ""),
    ("GET /api/v1/users",                                   "uyy_nnnny_nnyn", ""),
    ("POST /api/v1/users",                                  "uyy_nnnny_nnnn", r#"{"id": "{new}"}"#),
    ("PATCH /api/v1/users/{id}",                            "u--_nnnny_nnnn", r#"{"disabled": true}"#),
    ("POST /api/v1/users/{id}/tokens",                      "u--_nnnny_nnnn", ""),
    ("POST /api/v1/users/{id}/offboard",                    "u--_nnnny_nnnn", r#"{"to": "lead"}"#),
    ("GET /api/v1/projects",                                "uyy_yyyyy_yyyn", ""),
    ("POST /api/v1/projects",                               "uyy_nnnny_nnnn", r#"{"id": "{new}"}"#),
    ("GET /api/v1/projects/{project}/members",              "u--_-yyyy_yyyn", ""),
    ("PUT /api/v1/projects/{project}/members/{user}",       "u--_-nnyy_nnnn", r#"{"role": "viewer"}"#),
    ("DELETE /api/v1/projects/{project}/members/{user}",    "u--_-nnyy_nnnn", ""),
    ("GET /api/v1/agents",                                  "uyy_yyyyy_yyyn", ""),
    ("POST /api/v1/agents",                                 "u--_nnnny_nnnn", r#"{"id": "{new}", "project": "{project}"}"#),
    ("GET /api/v1/tokens",                                  "uyy_yyyyy_yyyn", ""),
    ("POST /api/v1/tokens",                                 "u--_-yyyy_nnyn", r#"{"name": "t", "kind": "human", "projects": ["{project}"]}"#),
    ("DELETE /api/v1/tokens/{id}",                          "u--_--y-y_n-nn", ""),

    ("GET /api/v1/sign-in",                                 "u--_nnnn-_nn-n", ""),
    ("PUT /api/v1/sign-in",                                 "ubb_nnnnb_nnnn", "{}"),
    ("DELETE /api/v1/sign-in",                              "u--_nnnn-_nnnn", ""),
    ("PUT /api/v1/sign-in/identities/{user}",               "u--_nnnn-_nnnn", r#"{"subject": "s"}"#),
    ("POST /api/v1/keys/rotate",                            "uyy_nnnny_nnnn", ""),
    ("POST /api/v1/browser-links",                          "uyy_yyyyy_nnyn", "{}"),
    ("POST /api/v1/confirmations",                          "unn_nnnnn_nnnn", r#"{"method": "POST", "path": "/api/v1/keys/rotate"}"#),
    ("GET /api/v1/confirmations/{id}",                      "u--_-----_---n", ""),
    ("GET /api/v1/trusts",                                  "uyy_nnnny_nnyn", ""),
    ("POST /api/v1/trusts",                                 "u--_nnnny_nnnn", TRUST),
    ("DELETE /api/v1/trusts/{id}",                          "u--_nnnny_nnnn", ""),

    ("GET /api/v1/audit",                                   "uyy_nnnny_nnyn", ""),
    ("GET /api/v1/feed?scope=project:{project}",            "u--_-yyyy_yyyn", ""),
    ("GET /api/v1/webhooks",                                "uyy_nnnny_nnyn", ""),
    ("POST /api/v1/webhooks",                               "uyy_nnnny_nnnn", WEBHOOK),
    ("POST /api/v1/webhooks/{id}/test",                     "u--_nnnny_nnnn", ""),
    ("DELETE /api/v1/webhooks/{id}",                        "u--_nnnny_nnnn", ""),

    ("GET /scim/v2/Users",                                  "uyy_nnnny_nnny", ""),
    ("POST /scim/v2/Users",                                 "uyy_nnnny_nnny", SCIM_USER),
    ("GET /scim/v2/Users/{id}",                             "u--_nnnny_nnny", ""),
    ("PUT /scim/v2/Users/{id}",                             "u--_nnnny_nnny", SCIM_USER),
    ("PATCH /scim/v2/Users/{id}",                           "u--_nnnny_nnny", r#"{"Operations": [{"op": "replace", "value": {"active": false}}]}"#),
    ("DELETE /scim/v2/Users/{id}",                          "u--_nnnny_nnny", ""),
    ("GET /scim/v2/ServiceProviderConfig",                  "uyy_nnnny_nnny", ""),
    ("GET /scim/v2/ResourceTypes",                          "uyy_nnnny_nnny", ""),
    ("GET /scim/v2/Schemas",                                "uyy_nnnny_nnny", ""),

    ("GET /healthz",                                        "*", ""),
    ("GET /readyz",                                         "*", ""),
    ("GET /metrics",                                        "*", ""),
    ("GET /api/v1/openapi.json",                            "*", ""),
    ("GET /.well-known/oauth-protected-resource/mcp",       "*", ""),
    ("GET /.well-known/oauth-authorization-server/auth/{tenant}","*", ""),
    ("GET /auth/{tenant}/jwks.json",                        "*", ""),
    ("POST /auth/{tenant}/exchange",                        "*", ""),
    ("POST /auth/{tenant}/token",                           "*", ""),
    ("POST /auth/{tenant}/device",                          "*", ""),
    ("GET /auth/{tenant}/device",                           "*", ""),
    ("POST /auth/{tenant}/device/decision",                 "*", ""),
    ("GET /auth/sign-in",                                    "*", ""),
    ("POST /auth/sign-in",                                   "*", ""),
    ("GET /auth/{tenant}/provider",                          "*", ""),
    ("GET /auth/{tenant}/enter",                             "*", ""),
    ("GET /auth/{tenant}/callback",                         "*", ""),
    ("GET /auth/{tenant}/account",                          "*", ""),
    ("POST /auth/{tenant}/sign-out",                        "*", ""),
    ("GET /auth/{tenant}/confirm/{id}",                     "*", ""),
    ("POST /auth/{tenant}/confirm/{id}",                    "*", ""),
];

/// A row of [`OTHER_ROUTES`] takes the place of a scope's row for the same route.
pub fn rows() -> Vec<Row> {
    let row = |route: String, expected: &str, body| Row {
        route,
        body,
        expected: expected.replace('_', ""),
        fill: |_, _, _| None,
    };
    let mut rows: Vec<_> = OTHER_ROUTES
        .iter()
        .map(|&(route, expected, body)| row(route.to_owned(), expected, body))
        .collect();
    for area in AREAS {
        rows.extend(
            (area.rows)()
                .into_iter()
                .map(|(route, expected, body)| Row {
                    fill: area.fill,
                    ..row(route, expected, body)
                }),
        );
    }
    for (base, expected) in SCOPES {
        for &(route, body, usage) in SKILL_ROUTES {
            let route = route.replacen(' ', &format!(" {base}"), 1);
            if rows.iter().all(|known| known.route != route) {
                rows.push(row(route, expected[usage as usize], body));
            }
        }
    }
    rows
}

impl Row {
    pub fn of(route: &str) -> Self {
        rows().into_iter().find(|row| row.route == route).unwrap()
    }
}
