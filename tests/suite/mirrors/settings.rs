//! Which sources a mirror takes, and where its credential goes.

use serde_json::json;

use super::{MIRROR, archive, counts, home, sync};
use crate::{
    sources::site::Site,
    support::{Backend, Server},
};

#[test]
fn by_default_loopback_and_the_disk_are_refused_with_no_connection() {
    let site = Site::start();
    let home = Backend::chosen()
        .home()
        .with_env("SKILLYARD_GITHUB_URL", &site.url)
        .with_env("SKILLYARD_CLAWHUB_URL", &site.url);
    let server = Server::start_in(home);
    let (url, folder) = (&site.url, server.home().path().display());
    for (source, cause) in [
        (format!("{url}/a.zip"), "may not reach"),
        (format!("git+{url}/a.git"), "may not reach"),
        (format!("skillyard+{url}#org"), "may not reach"),
        ("github:a/b".to_owned(), "may not reach"),
        ("clawhub:a".to_owned(), "may not reach"),
        (folder.to_string(), "reached by HTTP"),
        (format!("file://{folder}"), "reached by HTTP"),
        (url.replace("http:", "ssh:") + "/a.git", "reached by HTTP"),
    ] {
        let refusal = server.admin.put(MIRROR, json!({ "source": source }));
        assert!(
            refusal.error(400, "bad_request").contains(cause),
            "{source}"
        );
    }
    assert!(site.asked().is_empty());
}

#[test]
fn bad_settings_are_refused() {
    let (server, site) = (Server::start_in(home()), Site::start());
    for mut body in [
        json!({ "interval_s": 1 }),
        json!({ "include": ["!a"] }),
        json!({ "exclude": ["[z-a]"] }),
        json!({ "credential": { "secret": "two\nlines" } }),
        json!({ "recipes_go_life": true }),
    ] {
        body["source"] = site.url.clone().into();
        server.admin.put(MIRROR, body).error(400, "bad_request");
    }
}

#[test]
fn a_credential_is_never_shown_and_stays_with_its_origin() {
    const SECRET: &str = "open-sesame-0123";
    let server = Server::start_in(home());
    let admin = &server.admin;
    let [first, second] = [(); 2].map(|()| Site::answering(|_| archive(&[("a", "One.")], &[])));
    let sent_to = |site: &Site, path: &str, credential| {
        let body = json!({ "source": format!("{}/{path}", site.url), "credential": credential });
        let set = admin.put(MIRROR, body);
        assert!(set.status < 300 && !set.text().contains(SECRET));
        assert_eq!(counts(&sync(admin)).iter().sum::<u64>(), 1);
        site.asked()[0].headers.get("authorization").cloned()
    };
    let bearer = Some(format!("Bearer {SECRET}"));
    assert_eq!(
        sent_to(&first, "a.zip", json!({ "secret": SECRET })),
        bearer
    );
    assert_eq!(sent_to(&first, "b.zip", json!(null)), bearer);
    super::assert_kept_secret(&server, SECRET);
    assert_eq!(sent_to(&second, "b.zip", json!(null)), None);
    assert_eq!(sent_to(&first, "b.zip", json!(null)), None);
}
