//! `skillyard git-credential`

use std::fs::File;

use super::*;
use crate::support::{Outcome, Server};

fn ask(home: &Home, action: &str, origin: &str, path: &str) -> String {
    let (protocol, host) = origin.split_once("://").unwrap();
    let question = format!("protocol={protocol}\nhost={host}\npath={path}\n\n");
    let question = File::open(home.write("question", question)).unwrap();
    let outcome = Outcome::of(home.command(&["git-credential", action]).stdin(question));
    assert_eq!((outcome.code, &*outcome.stderr), (0, ""));
    outcome.stdout
}

#[test]
fn it_answers_only_for_the_repositories_of_its_registry() {
    let origin = "https://yard.invalid";
    let home = Home::new()
        .with_env("SKILLYARD_URL", &format!("{origin}/a"))
        .with_env("SKILLYARD_TOKEN", "secret");
    let own = "a/git/org.git";
    assert_eq!(
        ask(&home, "get", origin, own),
        "username=skillyard\npassword=secret\n"
    );
    assert_eq!(ask(&home, "store", origin, own), "");
    assert_eq!(ask(&home, "erase", origin, own), "");
    for other in [
        "http://yard.invalid",
        "https://yard.invalid:8443",
        "https://yard.invalid.b.invalid",
        "https://yard.invalid@b.invalid",
    ] {
        assert_eq!(ask(&home, "get", other, own), "", "{other}");
    }
    for path in [
        "",
        "git/org.git",
        "a/org.git",
        "a/git/../../b/org.git",
        "b/../a/git/org.git",
        "a/git/org.git/more",
    ] {
        assert_eq!(ask(&home, "get", origin, path), "", "{path}");
    }
    assert_eq!(ask(&Home::new(), "get", origin, own), "");
}

#[test]
#[ignore = "needs git"]
fn setting_up_twice_is_once_and_no_other_helper_keeps_the_token() {
    let server = Server::start();
    let home = server.admin.home();
    home.client("git", &["config", "--global", "credential.helper", "store"]);
    home.ok(&["git-credential", "setup"]);
    let config = home.read(".gitconfig");
    home.ok(&["git-credential", "setup"]);
    assert_eq!(home.read(".gitconfig"), config);
    home.client("git", &["ls-remote", &url(&server.admin)]);
    assert!(!config.contains(&server.admin.token));
    assert!(!home.path().join(".git-credentials").exists());
}

#[test]
#[ignore = "needs oidc-provider"]
fn a_sign_in_that_has_run_out_is_renewed() {
    use crate::sign_in::fixture::{Provider, server};

    let server = server();
    let provider = Provider::start(&server);
    provider.configure(json!({})).expect(200);
    let tokens = provider.browser("ada").tokens();
    let (home, origin) = (Home::new(), &server.admin.url);
    let renewal = json!({
        "tenant": "default", "user": "ada", "expires_at": 1,
        "refresh_token": tokens["refresh_token"],
    });
    let login = json!({ "token": "expired", "chosen": true, "sign_in": renewal });
    let logins = json!({ "format": 2, "registries": { origin: login } });
    home.write(".config/skillyard/logins.json", logins.to_string());

    let answer = ask(&home, "get", origin, "git/org.git");
    let token = answer.trim().rsplit_once("password=").unwrap().1;
    let refs = "/git/org.git/info/refs?service=git-upload-pack";
    server.admin.with_token(token).get(refs).expect(200);
    assert_eq!(ask(&home, "get", origin, "git/org.git"), answer);
}
