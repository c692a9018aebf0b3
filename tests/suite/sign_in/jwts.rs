//! What makes one of our JWTs valid.

use aws_lc_rs::{
    aead::{AES_256_GCM_SIV, Aad, LessSafeKey, Nonce, UnboundKey},
    hmac,
    signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use sea_orm::{ConnectionTrait, Database, DbBackend, Statement};
use serde_json::{Value, json};

use super::{fixture::*, *};
use crate::support::Backend;

fn part(jwt: &str, place: usize) -> Value {
    serde_json::from_slice(&BASE64.decode(jwt.split('.').nth(place).unwrap()).unwrap()).unwrap()
}

/// With no JWT library, from what the server publishes.
fn jwks_verifies(api: &Api, jwt: &str) -> bool {
    let jwks = api
        .with_token("")
        .get("/auth/default/jwks.json")
        .expect(200);
    let mut keys = jwks["keys"].as_array().unwrap().iter();
    let key = keys.find(|key| key["kid"] == part(jwt, 0)["kid"]).unwrap();
    let (signed, signature) = jwt.rsplit_once('.').unwrap();
    UnparsedPublicKey::new(&ED25519, BASE64.decode(text(&key["x"])).unwrap())
        .verify(signed.as_bytes(), &BASE64.decode(signature).unwrap())
        .is_ok()
}

/// The key of an embedded server, so that a JWT can be wrong in one claim alone.
fn signing_key(server: &Server) -> Ed25519KeyPair {
    let url = format!(
        "sqlite://{}/data/skillyard.db?mode=ro",
        server.home().path().display()
    );
    let sealed: String = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let query = Statement::from_string(
            DbBackend::Sqlite,
            "SELECT sealed_private_key FROM signing_keys",
        );
        let row = Database::connect(url)
            .await
            .unwrap()
            .query_one_raw(query)
            .await;
        row.unwrap().unwrap().try_get_by_index(0).unwrap()
    });
    let secret = hex::decode(server.home().read("data/secret-key").trim()).unwrap();
    let root = hmac::Key::new(hmac::HMAC_SHA256, &secret);
    let secret = hmac::sign(&root, b"skillyard key of auth");
    let mut sealed = BASE64.decode(sealed).unwrap();
    let (nonce, sealed) = sealed[1..].split_first_chunk_mut().unwrap();
    let plain = LessSafeKey::new(UnboundKey::new(&AES_256_GCM_SIV, secret.as_ref()).unwrap())
        .open_in_place(
            Nonce::assume_unique_for_key(*nonce),
            Aad::from("default/signing key"),
            sealed,
        );
    Ed25519KeyPair::from_pkcs8(plain.unwrap()).unwrap()
}

#[test]
#[ignore = "needs oidc-provider"]
fn rotating_the_key_signs_nobody_out() {
    let (server, provider) = start();
    let mut browser = provider.browser("ada");
    let before = browser.tokens();
    let key = server
        .admin
        .post("/api/v1/keys/rotate", json!({}))
        .expect(200);
    let after = refresh(&server.admin, &before).expect(200);
    for (tokens, is_new) in [(before, false), (after, true)] {
        let login = holder(&server, &tokens);
        assert_eq!(part(&login.token, 0)["kid"] == key["id"], is_new);
        assert!(jwks_verifies(&login, &login.token));
        whoami(&login).expect(200);
    }
    browser.step(&browser.url("account")).0.expect(200);
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_jwt_that_is_wrong_in_any_one_way_is_refused() {
    let server = Server::start_in(
        Backend::Embedded
            .home()
            .with_env("SKILLYARD_OUTBOUND_ALLOW", "127.0.0.0/8"),
    );
    let login = sign_in(&server, "ada");
    let (key, claims) = (signing_key(&server), part(&login.token, 1));
    let status = |algorithm: &str, claims: &Value, sign: &dyn Fn(&[u8]) -> Vec<u8>| {
        let header = format!(
            r#"{{"alg":"{algorithm}","kid":{}}}"#,
            part(&login.token, 0)["kid"]
        );
        let signed = format!(
            "{}.{}",
            BASE64.encode(header),
            BASE64.encode(claims.to_string())
        );
        let jwt = format!("{signed}.{}", BASE64.encode(sign(signed.as_bytes())));
        whoami(&login.with_token(&jwt)).status
    };
    let ours = |bytes: &[u8]| key.sign(bytes).as_ref().to_vec();
    assert_eq!(status("EdDSA", &claims, &ours), 200);

    let stranger = Ed25519KeyPair::generate().unwrap();
    assert_eq!(
        status("EdDSA", &claims, &|bytes| stranger
            .sign(bytes)
            .as_ref()
            .to_vec()),
        401
    );
    let public = hmac::Key::new(hmac::HMAC_SHA256, key.public_key().as_ref());
    assert_eq!(
        status("HS256", &claims, &|bytes| hmac::sign(&public, bytes)
            .as_ref()
            .to_vec()),
        401
    );
    assert_eq!(status("none", &claims, &|_| Vec::new()), 401);
    for (name, value) in [
        ("iss", json!("urn:skillyard:tenant:other")),
        ("aud", json!("skillyard-browser")),
        ("exp", claims["iat"].clone()),
    ] {
        let mut wrong = claims.clone();
        wrong[name] = value;
        assert_eq!(status("EdDSA", &wrong, &ours), 401, "another {name}");
        wrong.as_object_mut().unwrap().remove(name);
        assert_eq!(status("EdDSA", &wrong, &ours), 401, "no {name}");
    }
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_cookie_is_no_bearer_token_and_a_bearer_token_opens_no_page() {
    let (server, provider) = start();
    let mut browser = provider.browser("admin");
    let login = browser.login();
    whoami(&login.with_token(&browser.cookies["skillyard_session"])).error(401, "unauthorized");
    let account = browser.url("account");
    for api in [&login, &server.admin] {
        browser
            .cookies
            .insert("skillyard_session".into(), api.token.clone());
        browser.step(&account).0.expect(303);
    }
}
