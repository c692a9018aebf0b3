//! The agents' own code finds what was installed, where it looks by default.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;

use super::{doctor, ok, push};
use crate::support::{Home, Outcome, Server, provided, tree};

/// Prints the skills of the data folder, or those bundled in `OPENAI4S_SKILLS_DIR`.
const OPENAI4S: &str = r#"
import json
from openai4s.skills_loader import SkillLoader
loader = SkillLoader()
skills = {skill.name: [skill.description, skill.doc] for skill in loader.discover().values()}
hits = [hit["name"] for hit in loader.search("alphafold2 protein structure prediction")]
print(json.dumps({"skills": skills, "hits": hits}))
"#;

/// Prints the skills and domains below one folder. The package's own start-up needs all of it.
const OPENDATASCI: &str = r#"
import json, os, sys, types
from pathlib import Path
package = sys.modules["opendatasci"] = types.ModuleType("opendatasci")
package.__path__ = [os.environ["PYTHONPATH"] + "/opendatasci"]
from opendatasci.skills import LocalSkillStore
root = Path(sys.argv[1])
store = LocalSkillStore([root / "skills"], [root / "skill_domains"])
contents = lambda found: {name: it.content for name, it in found.items()}
print(json.dumps({"skills": contents(store.list_skills()), "domains": contents(store.list_domains())}))
"#;

/// Prints the skills of the folders given, else of the default ones.
const AGENTOS: &str = r#"
const [module, ...dirs] = process.argv.slice(1);
const { SkillRegistry, resolveDefaultSkillsDirs } = await import(module);
console.log = () => {};
const registry = new SkillRegistry();
await registry.loadFromDirs(dirs.length ? dirs : resolveDefaultSkillsDirs());
const skills = registry.listAll().map(({ skill }) => [skill.name, [skill.description, skill.content]]);
process.stdout.write(JSON.stringify(Object.fromEntries(skills)));
"#;

fn loaders(inner: &str) -> PathBuf {
    Path::new(&provided("SKILLYARD_TEST_LOADERS")).join(inner)
}

/// A home into whose `target` everything in `source` was installed, by way of a registry.
fn installed(source: &str, target: &str) -> Home {
    let server = Server::start();
    let home = server.admin.home();
    push(&home, source);
    let all = "--all --with-collections --scope project:lab";
    ok(&home, &format!("install {all} --target {target}"));
    home
}

#[track_caller]
fn printed(command: &mut Command) -> Value {
    let outcome = Outcome::of(command);
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome.json()
}

/// Names what differs, since the values are whole documents.
#[track_caller]
fn assert_same(ours: &Value, theirs: &Value, count: usize) {
    let (ours, theirs) = (ours.as_object().unwrap(), theirs.as_object().unwrap());
    let names: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    let differs = |name: &&String| ours.get(*name) != theirs.get(*name);
    let differing: Vec<_> = names.into_iter().filter(differs).collect();
    assert!(differing.is_empty(), "{differing:?}");
    assert_eq!(ours.len(), count);
}

#[test]
#[ignore = "needs the corpus and the loaders"]
fn openai4s_reads_the_611_as_it_reads_its_own() {
    let corpus = provided("SKILLYARD_TEST_CORPUS");
    let load = |home: &Home, bundled: &Path| {
        let mut command = home.inside(loaders("bin/python"), &["-B", "-c", OPENAI4S]);
        command
            .env("PYTHONPATH", Path::new(&corpus).parent().unwrap())
            .env("OPENAI4S_TELEMETRY", "0")
            .env("OPENAI4S_SKILLS_DIR", bundled);
        printed(&mut command)
    };
    let home = installed(&corpus, "openai4s");
    // A bundled name is reserved, so none is bundled.
    let ours = load(&home, Home::new().path());
    let theirs = load(&Home::new(), Path::new(&corpus));
    assert_same(&ours["skills"], &theirs["skills"], 611);
    let hits = ours["hits"].as_array().unwrap();
    assert!(hits.contains(&"alphafold2".into()), "{hits:?}");

    // Fourteen were published with invalid YAML, and in one a ` #` cuts the description short.
    let (code, notes) = doctor(&home, &[]);
    assert_eq!((code, notes.len()), (0, 15), "{notes:?}");
}

#[test]
#[ignore = "needs the corpus and the loaders"]
fn agentos_reads_the_88_as_it_reads_its_own() {
    let curated = provided("SKILLYARD_TEST_AGENTOS");
    let home = installed(&curated, "agentos");
    let module = loaders("package/dist/cognition/skills/index.js");
    let load = |dirs: &[&str]| {
        let script = ["--input-type=module", "-e", AGENTOS];
        let mut command = home.inside(loaders("bin/node"), &script);
        printed(command.arg(&module).args(dirs))
    };
    // It looks one level deep, so the group of its own skills must be named.
    let theirs = load(&[&curated, &format!("{curated}/game")]);
    assert_same(&load(&[]), &theirs, 88);
}

#[test]
#[ignore = "needs the loaders"]
fn opendatasci_reads_its_skills_and_domains_back() {
    let built_in = loaders("python/opendatasci/resources");
    let source = Home::new();
    for root in ["skills", "skill_domains"] {
        for path in tree(&built_in.join(root)).keys() {
            let content = std::fs::read(built_in.join(root).join(path)).unwrap();
            source.write(&format!("{root}/{path}"), content);
        }
    }
    let home = installed(source.path().to_str().unwrap(), "opendatasci");
    let load = |root: &Path| {
        let mut command = home.inside(loaders("bin/python"), &["-B", "-c", OPENDATASCI]);
        printed(command.arg(root).env("PYTHONPATH", loaders("python")))
    };
    let (ours, theirs) = (load(Path::new(".opendatasci")), load(&built_in));
    assert_same(&ours["skills"], &theirs["skills"], 64);
    assert_same(&ours["domains"], &theirs["domains"], 12);
    assert_eq!(doctor(&home, &[]), (0, vec![]));
}
