//! What clients do to skills. A version is known by the hash of its `SKILL.md`, which is unique.

use std::{collections::HashSet, sync::Mutex};

use reqwest::{Method, blocking::RequestBuilder};
use serde_json::{Value, json};

use super::{checker::Step, history::History};
use crate::{
    stream::{encode, entry},
    support::{Api, BASE, document, sha256},
};

pub struct Skill {
    name: String,
    known: Mutex<Known>,
}

/// What any client has heard, which others may have outdated since.
struct Known {
    generation: u64,
    /// The id and the mark of each version whose publication was acknowledged.
    versions: Vec<(Value, u64)>,
}

fn mark(sha256: &str) -> u64 {
    u64::from_str_radix(&sha256[..16], 16).unwrap()
}

fn mark_in(files: &Value) -> Option<u64> {
    let mut files = files.as_array()?.iter();
    let document = files.find(|file| file["path"] == "SKILL.md")?;
    document["sha256"].as_str().map(mark)
}

impl Skill {
    pub fn create(history: &History, api: &Api, name: String) -> Self {
        let first = mark(&sha256(document(&name, "First.")));
        let known = Mutex::new(Known {
            generation: 1,
            versions: vec![(api.publish(&name, "First.")["version_id"].clone(), first)],
        });
        history.open(&name, first);
        Self { name, known }
    }

    pub fn publish(&self, history: &History, api: &Api, random: &mut fastrand::Rng) {
        let text = document(&self.name, &format!("Number {}.", random.u64(..)));
        // Other uploads have this one too, among them some that fail and are cleaned up.
        let common = format!("Common {}.\n", history.count() / 50);
        let (to, expected) = (mark(&sha256(&text)), self.generation());
        let request = if random.bool() {
            let files = json!({ "SKILL.md": text, "common.txt": common });
            let body = json!({ "files": files, "expected_generation": expected });
            self.request(api, Method::PUT, "").json(&body)
        } else {
            let files = [entry("SKILL.md", &text), entry("common.txt", &common)];
            let item =
                json!({ "name": self.name, "files": files, "expected_generation": expected });
            let stream = zstd::encode_all(&*encode(&[item], &[&text, &common]), 1).unwrap();
            api.request(Method::POST, "/api/v1/pushes?scope=project:lab")
                .body(stream)
        };
        if let Some(outcome) = self.swap(history, "publish", request, expected, Some(to)) {
            let version = (outcome["version_id"].clone(), to);
            self.known.lock().unwrap().versions.push(version);
        }
    }

    pub fn roll_back(&self, history: &History, api: &Api, random: &mut fastrand::Rng) {
        let version = random.choice(&self.known.lock().unwrap().versions).cloned();
        let ((id, to), expected) = (version.unwrap(), self.generation());
        let body = json!({ "version_id": id, "expected_generation": expected });
        let request = self.request(api, Method::POST, "/rollback").json(&body);
        self.swap(history, "rollback", request, expected, Some(to));
    }

    pub fn delete(&self, history: &History, api: &Api) {
        let expected = self.generation();
        let query = format!("?expected_generation={expected}");
        let request = self.request(api, Method::DELETE, &query);
        self.swap(history, "delete", request, expected, None);
    }

    pub fn read_pointer(&self, history: &History, api: &Api) {
        let call = history.call(self.request(api, Method::GET, ""), &[200, 404]);
        if let Some(answer) = &call.answer {
            let detail = answer.json();
            let step = self.saw(&detail["generation"], mark_in(&detail["files"]));
            call.record("read a pointer", &self.name, step);
        }
    }

    pub fn read_bytes(&self, history: &History, api: &Api) {
        let request = self.request(api, Method::GET, "/files/SKILL.md");
        let call = history.call(request, &[200, 404]);
        if let Some(answer) = &call.answer {
            let live = (answer.status == 200).then(|| mark(&sha256(&answer.body)));
            call.record("read bytes", &self.name, self.saw(&Value::Null, live));
        }
    }

    /// The only read that tells the generation of a deleted name.
    pub fn read_history(&self, history: &History, api: &Api) {
        let call = history.call(self.request(api, Method::GET, "/versions?limit=1"), &[200]);
        if let Some(answer) = &call.answer {
            let status = &answer.json()["status"];
            let live = mark_in(&status["manifest"]["files"]).filter(|_| status["active"] == true);
            let step = self.saw(&status["generation"], live);
            call.record("read a history", &self.name, step);
        }
    }

    /// Fails unless every acknowledged version is listed, every listed one has its bytes, and
    /// each generation has exactly one event. Gives the number of versions.
    pub fn audit(&self, api: &Api) -> usize {
        let (path, mut offset) = (format!("{BASE}/{}", self.name), json!(0));
        let (mut versions, mut generations, mut last) = (Vec::new(), Vec::new(), 0);
        while !offset.is_null() {
            let page = api.get(&format!("{path}/versions?limit=200&offset={offset}"));
            let page = page.expect(200);
            versions.extend(page["versions"].as_array().unwrap().iter().cloned());
            let events = page["events"].as_array().unwrap().iter();
            generations.extend(events.map(|it| it["metadata"]["generation"].as_u64().unwrap()));
            last = page["status"]["generation"].as_u64().unwrap();
            offset = page["next_offset"].clone();
        }
        assert_eq!(generations, Vec::from_iter((1..=last).rev()), "{path}");
        let listed: HashSet<_> = versions.iter().map(|it| &it["version_id"]).collect();
        for (id, _) in &self.known.lock().unwrap().versions {
            assert!(listed.contains(id), "version {id} of {path} is lost");
        }
        let mut read = HashSet::new();
        for version in &versions {
            let files = version["manifest"]["files"].as_array().unwrap();
            for file in files.iter().filter(|file| read.insert(&file["sha256"])) {
                let (inner, number) = (file["path"].as_str().unwrap(), &version["number"]);
                let url = format!("{path}/files/{inner}?version={number}");
                let answer = api.get(&url);
                assert_eq!(sha256(&answer.body), file["sha256"], "{url}: {answer:?}");
            }
        }
        versions.len()
    }

    /// The outcome, if it won.
    fn swap(
        &self,
        history: &History,
        kind: &'static str,
        request: RequestBuilder,
        expected: u64,
        to: Option<u64>,
    ) -> Option<Value> {
        let call = history.call(request, &[200, 201, 404, 409]);
        let outcome = call.answer.as_ref().map(|it| it.json()).unwrap_or_default();
        // A push answers with a list of one.
        let listed = ["/results/0", "/refused/0"]
            .iter()
            .find_map(|at| outcome.pointer(at));
        let outcome = listed.unwrap_or(&outcome).clone();
        let (kind, step) = match outcome["code"].as_str() {
            Some("conflict") => ("conflict", Step::Conflicted { expected }),
            Some("skill_not_found") if to.is_none() => (kind, self.saw(&Value::Null, None)),
            Some(_) => panic!("a {kind} of {} got {outcome}", self.name),
            None => {
                let generation = self.learn(&outcome["generation"]);
                let step = Step::Swapped {
                    expected,
                    to,
                    generation,
                };
                (kind, step)
            }
        };
        call.record(kind, &self.name, step);
        outcome["generation"].is_u64().then_some(outcome)
    }

    fn saw(&self, generation: &Value, live: Option<u64>) -> Step {
        let generation = self.learn(generation);
        Step::Saw { generation, live }
    }

    fn learn(&self, generation: &Value) -> Option<u64> {
        let mut known = self.known.lock().unwrap();
        known.generation = known.generation.max(generation.as_u64()?);
        generation.as_u64()
    }

    fn generation(&self) -> u64 {
        self.known.lock().unwrap().generation
    }

    fn request(&self, api: &Api, method: Method, rest: &str) -> RequestBuilder {
        api.request(method, &format!("{BASE}/{}{rest}", self.name))
    }
}
