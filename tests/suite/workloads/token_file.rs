//! The command line as a workload.

use std::{
    fs::{Permissions, read_dir, set_permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use serde_json::json;

use super::{add_account, issuer::Issuer, server, trust};
use crate::support::{Home, LAB};

fn pod(url: &str) -> Home {
    Home::new()
        .with_env("SKILLYARD_URL", url)
        .with_env("SKILLYARD_TOKEN_FILE", "token")
}

#[test]
fn a_pod_works_with_a_read_only_home_or_none() {
    let (server, issuer) = (server(), Issuer::start());
    trust(&server.admin, &issuer, json!({})).expect(201);
    let read_only = Home::new();
    set_permissions(read_only.path(), Permissions::from_mode(0o555)).unwrap();
    // Modes do not stop root, but nobody can make a folder below a file.
    let below_a_file = Home::new();
    let impossible = below_a_file.write("file", "").join("home");

    server.admin.publish("notes", "Read.");
    let pod_at = |home: &Path| {
        let pod = pod(&server.admin.url).with_env("HOME", home.to_str().unwrap());
        pod.write("token", issuer.token(json!({})) + "\n");
        pod
    };

    for pod in [read_only.path(), &impossible].map(pod_at) {
        let me = pod.ok(&["whoami"]);
        assert!(me.stdout.contains("ci (service account)"), "{me:?}");
        let list = pod.ok(&["list", "--all", "--project", "lab"]);
        assert_eq!((me.stderr, list.stderr), Default::default());
    }
    assert_eq!(read_dir(read_only.path()).unwrap().count(), 0);

    let pod = pod_at(&impossible);
    pod.ok(&["install", "notes", "--scope", LAB, "--dir", "out"]);
    pod.skill("more", "Write.");
    pod.ok(&["push", "more", "--scope", LAB]);
}

#[test]
fn the_tenant_comes_from_the_environment() {
    let (server, issuer) = (server(), Issuer::start());
    let globex = server.admin.tenant("globex");
    add_account(&globex);
    trust(&globex, &issuer, json!({})).expect(201);

    let pod = pod(&globex.url);
    pod.refused(&["whoami"], &["SKILLYARD_TOKEN_FILE"]);
    let token = issuer.token(json!({}));
    pod.write("token", &token);
    let refused = pod.refused(
        &["whoami"],
        &["tenant `default` refused", "SKILLYARD_TENANT"],
    );
    assert!(!refused.stderr.contains(&token));
    assert_eq!(pod.run(&["login"]).code, 2);

    let pod = pod.with_env("SKILLYARD_TENANT", "globex");
    assert_eq!(pod.ok(&["whoami", "--json"]).json()["tenant"], "globex");
}
