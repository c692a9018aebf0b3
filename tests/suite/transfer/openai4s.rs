use std::path::Path;

use serde_json::json;

use super::history;
use crate::support::{BASE, Outcome, Server, column, provided, tree};

const FILL: &str = r#"
from openai4s.skills_loader import SkillVersionService
service = SkillVersionService()
def files(name, body): return {"SKILL.md": f"---\nname: {name}\ndescription: QC.\n---\n{body}\n"}
lab = dict(scope="project", project_id="lab")
first = service.install("assay", files("assay", "One."), metadata={"source": "web_customize"}, **lab)
service.upgrade("assay", files("assay", "Two."), **lab)
service.rollback("assay", first["version_id"], **lab)
service.upgrade("assay", files("assay", "Three."), **lab)
service.install("mine", files("mine", "One.") | {"kernel.py": "x = 1\n"})
service.install("gone", files("gone", "One."))
service.delete("gone")
"#;

#[test]
#[ignore = "needs the corpus and Python"]
fn a_real_data_folder_comes_with_its_history() {
    let server = Server::start();
    let (admin, home) = (&server.admin, server.admin.home());
    let corpus = provided("SKILLYARD_TEST_CORPUS");
    let data = home.path().join("theirs");
    let filled = Outcome::of(
        home.inside("python3", &["-B", "-c", FILL])
            .env("PYTHONPATH", Path::new(&corpus).parent().unwrap())
            .env("OPENAI4S_TELEMETRY", "0")
            .env("OPENAI4S_DATA_DIR", &data),
    );
    assert_eq!(filled.code, 0, "{filled:?}");
    home.skill("theirs/user-skills/mine", "Edited by hand.");
    let before = tree(&data);
    home.ok(&["import", "theirs"]);
    home.ok(&["import", "theirs"]);
    assert!(tree(&data) == before);

    assert_eq!(
        column(&history(admin, "assay")["events"], "event"),
        json!(["upgraded", "rolled_back", "upgraded", "installed"])
    );
    let events = |name| {
        let path = format!("/api/v1/skills/{name}/versions");
        column(&admin.get(&path).expect(200)["events"], "event")
    };
    assert_eq!(events("mine"), json!(["upgraded", "installed"]));
    assert_eq!(events("gone"), json!(["deleted", "installed"]));

    let member = admin.user("mia", Some("member"));
    let back = |to| member.post(&format!("{BASE}/assay/rollback"), json!({"version_id": to}));
    back("2").error(403, "skill_admin_required");
    back("1").expect(200);
}

#[test]
fn plain_folders_need_no_database_and_a_bad_one_is_named() {
    let server = Server::start();
    let home = server.admin.home();
    home.skill("theirs/user-skills/plain", "Copied in.");
    home.write("theirs/user-skills/bad/SKILL.md", "---\nname: bad\n");
    home.refused(&["import", "theirs"], &["bad", "--keep-going"]);
    server.admin.get("/api/v1/skills/plain").expect(404);

    home.refused(&["import", "theirs", "--keep-going"], &["bad"]);
    let history = server
        .admin
        .get("/api/v1/skills/plain/versions")
        .expect(200);
    assert_eq!(history["status"]["active"], true);
    assert_eq!(history["versions"][0]["author_kind"], "agent");
}
