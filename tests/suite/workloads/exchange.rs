//! Trading a workload's token for one of the registry's.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use jsonwebtoken::{EncodingKey, Header, get_current_timestamp as now};
use reqwest::Method;
use serde_json::{Value, json};

use super::{
    TRUSTS, add_account,
    issuer::{AUDIENCE, Issuer, Key, encode},
    server, server_on, trust,
};
use crate::support::{Api, Backend, Response, Server};

const GRANT: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const JWT: &str = "urn:ietf:params:oauth:token-type:jwt";

fn post(api: &Api, tenant: &str, form: &[(&str, &str)]) -> Response {
    let path = format!("/auth/{tenant}/exchange");
    Response::of(api.with_token("").request(Method::POST, &path).form(form))
}

fn exchange_at(api: &Api, tenant: &str, token: &str) -> Response {
    let form = [
        ("grant_type", GRANT),
        ("subject_token", token),
        ("subject_token_type", JWT),
    ];
    post(api, tenant, &form)
}

fn exchange(api: &Api, token: &str) -> Response {
    exchange_at(api, "default", token)
}

#[track_caller]
pub fn workload(api: &Api, token: &str) -> Api {
    api.with_token(
        exchange(api, token).expect(200)["access_token"]
            .as_str()
            .unwrap(),
    )
}

#[test]
fn a_workload_acts_as_its_account_with_either_algorithm_and_source_of_keys() {
    let server = server_on(Backend::whole());
    for (key, is_given) in [Key::rs256, Key::es256]
        .into_iter()
        .flat_map(|key| [(key, true), (key, false)])
    {
        let issuer = Issuer::with(key("first"));
        let keys = json!({ "jwks": is_given.then(|| issuer.key.jwks()) });
        let made = trust(&server.admin, &issuer, keys).expect(201);

        let response = exchange(&server.admin, &issuer.token(json!({})));
        let answer = response.expect(200);
        assert_eq!(response.headers["cache-control"], "no-store");
        assert_eq!(
            answer["issued_token_type"],
            "urn:ietf:params:oauth:token-type:access_token"
        );
        assert_eq!(
            (&answer["token_type"], &answer["expires_in"]),
            (&json!("Bearer"), &json!(3600))
        );

        let unnamed_key = issuer
            .key
            .sign(&issuer.claims(json!({})), json!({ "kid": null }));
        let me = workload(&server.admin, &unnamed_key)
            .get("/api/v1/whoami")
            .expect(200);
        assert_eq!(
            [&me["user"], &me["kind"], &me["token_id"]],
            [&json!("ci"), &json!("service"), &made["id"]]
        );
        assert_eq!(issuer.mock.asked("GET /keys").len(), usize::from(!is_given));
    }
}

#[test]
fn every_wrong_token_gets_the_same_answer_and_only_the_log_says_why() {
    let (server, issuer, stranger) = (server(), Issuer::start(), Issuer::start());
    let before_any_trust = exchange(&server.admin, &issuer.token(json!({}))).expect(400);
    assert_eq!(before_any_trust["error"], "invalid_request");
    let claims = json!({ "claims": { "/kubernetes.io/namespace": "lab" } });
    trust(&server.admin, &issuer, claims).expect(201);

    let usual = issuer.claims(json!({}));
    let public_key = EncodingKey::from_secret(issuer.key.jwks().to_string().as_bytes()).unwrap();
    let elsewhere = json!({ "kid": "theirs", "jku": format!("{}/keys", stranger.url()) });
    let wrong_claims = [
        json!({ "aud": "https://other.example" }),
        json!({ "aud": null }),
        json!({ "iss": null }),
        json!({ "iss": "a\u{0}b" }),
        json!({ "iss": format!("{}/", issuer.url()) }),
        json!({ "sub": "system:serviceaccount:lab:runner2" }),
        json!({ "sub": null }),
        json!({ "kubernetes.io": { "namespace": "other" } }),
        json!({ "kubernetes.io": null }),
        json!({ "exp": now() - 30 }),
        json!({ "exp": null }),
        json!({ "nbf": now() + 3600 }),
    ];
    let wrong_signatures = [
        stranger.token(json!({})),
        stranger.key.sign(&usual, json!({})),
        stranger.key.sign(&usual, elsewhere),
        issuer.key.sign(&usual, json!({ "alg": "ES384" })),
        issuer.key.sign(&usual, json!({ "crit": ["unheard-of"] })),
        jsonwebtoken::encode(&Header::default(), &usual, &public_key).unwrap(),
        format!(
            "{}.{}.",
            encode(r#"{"alg":"none"}"#),
            encode(usual.to_string())
        ),
        server.admin.token.clone(),
    ];
    let mut tokens = Vec::from(wrong_claims.map(|changes| issuer.token(changes)));
    tokens.extend(wrong_signatures);
    for (index, token) in tokens.iter().enumerate() {
        assert_eq!(
            exchange(&server.admin, token).json(),
            before_any_trust,
            "token {index}"
        );
    }
    let good = issuer.token(json!({}));
    add_account(&server.admin.tenant("globex"));
    for tenant in ["globex", "nowhere"] {
        assert_eq!(
            exchange_at(&server.admin, tenant, &good).expect(400),
            before_any_trust
        );
    }
    server
        .admin
        .with_token(&good)
        .get("/api/v1/whoami")
        .expect(401);
    let admitted = workload(&server.admin, &good);

    assert!(stranger.mock.asked("").is_empty());
    let log = server.log_with("a workload was admitted");
    for cause in [
        "ExpiredSignature",
        "ImmatureSignature",
        "InvalidSignature",
        "another `aud`",
    ] {
        assert!(log.contains(cause), "{cause}: {log}");
    }
    tokens.extend([good, admitted.token]);
    assert!(tokens.iter().all(|token| !log.contains(token)));
}

#[test]
fn a_malformed_request_gets_an_oauth_error_and_counts_as_a_failed_sign_in() {
    let home = Backend::chosen().home();
    let server = Server::start_in(home.with_env("SKILLYARD_FAILED_SIGN_IN_LIMIT", "5"));
    let error = |grant, kind| {
        let form = [
            ("grant_type", grant),
            ("subject_token", "x"),
            ("subject_token_type", kind),
        ];
        post(&server.admin, "default", &form).expect(400)["error"].clone()
    };
    assert_eq!(error("password", JWT), "unsupported_grant_type");
    assert_eq!(
        error(GRANT, "urn:ietf:params:oauth:token-type:saml2"),
        "invalid_request"
    );
    assert_eq!(
        post(&server.admin, "default", &[]).expect(400)["error"],
        "invalid_request"
    );
    assert!((0..50).any(|_| exchange(&server.admin, "x").status == 429));
}

#[test]
fn the_claims_of_ci_systems_match_by_prefix_and_as_text() {
    let (server, issuer) = (server(), Issuer::start());
    let github = json!({ "subject": "repo:acme/skills:*", "claims": { "repository_id": "74" } });
    let gitlab = json!({
        "subject": "project_path:acme/skills:ref_type:branch:ref:main",
        "claims": { "ref_protected": "true", "runner_id": "1" },
    });
    trust(&server.admin, &issuer, github).expect(201);
    trust(&server.admin, &issuer, gitlab.clone()).expect(201);
    let status = |mut claims: Value| {
        claims["aud"] = AUDIENCE.into();
        exchange(&server.admin, &issuer.token(claims)).status
    };
    let from_github = |sub, id| status(json!({ "sub": sub, "repository_id": id }));
    assert_eq!(
        from_github("repo:acme/skills:ref:refs/heads/main", "74"),
        200
    );
    assert_eq!(
        from_github("repo:acme/skills:ref:refs/heads/main", "75"),
        400
    );
    assert_eq!(
        from_github("repo:acme/skills-fork:ref:refs/heads/main", "74"),
        400
    );
    let from_gitlab = |flag: Value| {
        status(json!({ "sub": gitlab["subject"], "ref_protected": flag, "runner_id": 1 }))
    };
    assert_eq!(
        [json!("true"), json!(true), json!("false")].map(from_gitlab),
        [200, 200, 400]
    );
}

#[test]
fn a_token_that_matches_two_trusts_is_refused_until_one_goes() {
    let (server, issuer) = (server(), Issuer::start());
    trust(&server.admin, &issuer, json!({})).expect(201);
    trust(&server.admin, &issuer, json!({ "kind": "agent" })).error(409, "already_exists");
    let wide = trust(&server.admin, &issuer, json!({ "subject": "system:*" })).expect(201);

    let token = issuer.token(json!({}));
    let forged = Key::es256("first").sign(&issuer.claims(json!({})), json!({}));
    assert!(
        exchange(&server.admin, &token)
            .text()
            .contains("several trusts")
    );
    assert!(
        !exchange(&server.admin, &forged)
            .text()
            .contains("several trusts")
    );
    server
        .admin
        .delete(&format!("{TRUSTS}/{}", wide["id"].as_str().unwrap()))
        .expect(204);
    exchange(&server.admin, &token).expect(200);
}

#[test]
fn a_new_key_is_fetched_but_not_for_every_unknown_one() {
    let (server, mut issuer) = (server_on(Backend::whole()), Issuer::start());
    trust(&server.admin, &issuer, json!({})).expect(201);
    let (old, began) = (issuer.token(json!({})), Instant::now());
    exchange(&server.admin, &old).expect(200);
    for attempt in 0..10 {
        let token = issuer.key.sign(
            &issuer.claims(json!({})),
            json!({ "kid": format!("{attempt}") }),
        );
        exchange(&server.admin, &token).expect(400);
    }
    assert!(issuer.mock.asked("GET /keys").len() as u64 <= 1 + began.elapsed().as_secs() / 5);

    issuer.roll_over(Key::es256("second"));
    let new = issuer.token(json!({}));
    assert!((0..30).any(|_| {
        sleep(Duration::from_secs(1));
        exchange(&server.admin, &new).status == 200
    }));
    exchange(&server.admin, &old).expect(400);
}

#[test]
fn a_discovery_document_must_name_its_issuer() {
    let (server, issuer) = (server(), Issuer::start());
    let other = format!("{}/other", issuer.url());
    trust(&server.admin, &issuer, json!({ "issuer": other })).expect(201);
    exchange(&server.admin, &issuer.token(json!({ "iss": other }))).expect(400);
    server.log_with("names another issuer");
}

#[test]
fn a_workload_cannot_end_the_trust_that_it_shares() {
    let (server, issuer) = (server(), Issuer::start());
    let id = trust(&server.admin, &issuer, json!({})).expect(201)["id"].clone();
    let workload = workload(&server.admin, &issuer.token(json!({})));
    workload
        .delete(&format!("/api/v1/tokens/{}", id.as_str().unwrap()))
        .error(403, "forbidden");
    workload.get("/api/v1/whoami").expect(200);
}
