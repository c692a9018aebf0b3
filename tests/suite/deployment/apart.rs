//! Three services behind one address, each with its own key.

use serde_json::{Value, json};

use crate::support::{Api, BASE, Backend, Outcome, Process, Replicas, Response, Service};

const DESCRIPTION: &str = "/api/v1/openapi.json";

fn operations(description: &Value) -> Vec<(String, String)> {
    let paths = description["paths"].as_object().unwrap().iter();
    let each = paths.flat_map(|(path, item)| {
        let methods = item.as_object().unwrap().keys();
        methods.map(|method| (method.to_uppercase(), path.clone()))
    });
    each.collect()
}

fn has_route(api: &Api, method: &str, pattern: &str) -> bool {
    let parts = pattern.split('/');
    let parts = parts.map(|part| if part.contains('{') { "x" } else { part });
    let path = parts.collect::<Vec<_>>().join("/");
    let answer = Response::of(api.request(method.parse().unwrap(), &path));
    answer.status < 500 && !answer.text().contains("there is no route")
}

#[test]
#[ignore = "needs Postgres, Redis, S3 and nginx"]
fn the_gateway_serves_and_describes_all_that_one_process_does() {
    let home = Backend::Replicas.home();
    let mut replicas = Replicas::start(&home);
    let gateway = replicas.first_admin().with_token("");
    let whole = Process::serve(&home);
    let description = gateway.at(&whole.url).get(DESCRIPTION).expect(200);
    assert!(gateway.get(DESCRIPTION).expect(200) == description);

    let mut lost = operations(&description);
    assert!(lost.len() > 200);
    lost.retain(|(method, path)| !has_route(&gateway, method, path));
    assert_eq!(lost, []);
    assert!(!has_route(&gateway, "GET", "/api/v1/nothing"));
    gateway.get("/api/v1/a%00b").error(400, "bad_request");
    gateway.get("/metrics").expect(404);

    replicas.kill((Service::Auth, 0));
    for _ in 0..4 {
        let admin = replicas.first_admin();
        admin.get("/api/v1/whoami").expect(200);
    }
    replicas.kill((Service::Auth, 1));
    let said = gateway.get("/api/v1/whoami").error(503, "unavailable");
    assert!(said.contains("auth service"), "{said}");
    replicas.first_admin().get("/api/v1/skills").expect(200);
}

#[test]
#[ignore = "needs Postgres, Redis, S3 and nginx"]
fn what_one_process_sealed_the_separate_services_open() {
    let home = Backend::Replicas.home();
    let whole = Process::serve(&home);
    let admin = whole.first_admin();
    (admin.post("/api/v1/projects", json!({ "id": "lab" }))).expect(201);
    admin.publish("tides", "One.");
    let install = ["install", "project:lab/tides", "--dir", "out"];
    admin.home().ok(&install);
    let key = admin.get("/api/v1/signing-key").expect(200);
    drop(whole);

    let replicas = Replicas::start(&home);
    let admin = replicas.first_admin();
    admin.get(&format!("{BASE}/tides")).expect(200);
    admin.home().ok(&install);
    assert_eq!(admin.get("/api/v1/signing-key").expect(200), key);

    // Auth signs the cookie, the registry makes a pass of it, and the broker takes that.
    let link = admin.home().ok(&["open", "--print"]).stdout;
    let browser = reqwest::blocking::Client::builder().no_proxy();
    let browser = browser.redirect(reqwest::redirect::Policy::none());
    let browser = browser.build().unwrap();
    let entered = Response::of(browser.get(link.trim()));
    let cookie = entered.headers["set-cookie"].to_str().unwrap();
    for page in ["/projects/lab/skills/tides", "/projects/lab/jobs"] {
        let request = browser.get(format!("{}{page}", replicas.url));
        Response::of(request.header("cookie", cookie.split(';').next().unwrap())).expect(200);
    }
}

#[test]
fn a_key_that_does_not_fit_stops_the_start_and_is_not_repeated() {
    let home = Backend::Embedded.home();
    let secret_key = "5e".repeat(32);
    let with_root = home.clone().with_env("SKILLYARD_SECRET_KEY", &secret_key);
    let lines = with_root.ok(&["admin", "service-keys"]).stdout;
    assert!(!lines.contains(&secret_key));
    let line = lines
        .lines()
        .find_map(|it| it.strip_prefix("registry-key="));
    let key = line.unwrap();
    for (home, program, args, key, words) in [
        (
            &home,
            "skillyard-auth",
            &[][..],
            key,
            "only skillyard-registry",
        ),
        (
            &home,
            "skillyard",
            &["serve"],
            key,
            "only skillyard-registry",
        ),
        (
            &home,
            "skillyard-registry",
            &[],
            &key[..100],
            "service-keys",
        ),
        (&with_root, "skillyard-registry", &[], key, "not both"),
    ] {
        let mut command = home.command_of(program, args);
        command.env("SKILLYARD_LISTEN", "127.0.0.1:0");
        let Outcome { code, stderr, .. } = Outcome::of(command.env("SKILLYARD_SERVICE_KEY", key));
        assert!(code == 1 && stderr.contains(words), "{stderr}");
        assert!(!stderr.contains(&key[20..40]), "{stderr}");
    }
}
