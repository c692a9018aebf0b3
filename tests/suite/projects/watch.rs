//! `sync --watch`

use std::process::{Child, Stdio};

use serde_json::json;

use super::{MANIFEST, SUBSCRIBED, block, eventually, project, proxy::Proxy, recipe, revise};
use crate::support::Server;

pub struct Watcher(pub Child);

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn every_kind_of_change_reaches_the_folder() {
    let server = Server::start();
    let (admin, proxy) = (&server.admin, Proxy::to(&server.admin.url));
    let mia = admin.user("mia", Some("member"));
    let first = admin.publish("pdf", "One.");
    let home = project(&mia.at(&proxy.url), SUBSCRIBED);
    let mut command = home.command(&["sync", "--watch"]);
    let _watcher = Watcher(
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let says = |name, text| recipe(&home, name).contains(text);
    eventually(|| says("pdf", "One."));

    let proposal = mia.put_code("kit", "x = 1\n").expect(202);
    let id = proposal["proposal_id"].as_str().unwrap();
    admin
        .post(&format!("/api/v1/proposals/{id}/approve"), json!({}))
        .expect(200);
    eventually(|| says("kit", "Import it."));

    proxy.cut_after(Some(0));
    revise(admin, "pdf", "Two.");
    proxy.traffic();
    eventually(|| proxy.traffic().0 > 0);
    proxy.cut_after(None);
    eventually(|| says("pdf", "Two."));

    let tag = |spec| {
        admin
            .home()
            .ok(&["tag", spec, "stable", "--scope", "project:lab"])
    };
    tag("pdf@1");
    let tagged =
        "[skills]\nold = { name = \"pdf\", scope = \"project:lab\", version = \"stable\" }";
    home.write(MANIFEST, format!("{SUBSCRIBED}{tagged}"));
    eventually(|| says("old", "One."));
    tag("pdf@2");
    eventually(|| says("old", "Two."));
    admin.roll_back("pdf", &first).expect(200);
    eventually(|| says("pdf", "One."));

    block(admin, "kit");
    eventually(|| recipe(&home, "kit").is_empty());
    admin.delete("/api/v1/projects/lab/members/mia");
    eventually(|| recipe(&home, "pdf").is_empty() && recipe(&home, "old").is_empty());
}
