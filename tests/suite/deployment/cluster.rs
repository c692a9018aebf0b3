//! A namespace that enforces `restricted`, on a real API server.

use std::process::Command;

use serde_json::Value;

use super::ROOT;
use crate::support::{Home, Outcome, eventually, provided};

pub struct Namespace {
    pub name: String,
    pub home: Home,
}

#[track_caller]
pub fn succeed(command: &mut Command) -> Outcome {
    let outcome = Outcome::of(command);
    assert_eq!(outcome.code, 0, "{command:?}\n{outcome:#?}");
    outcome
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    (value.as_str()).unwrap_or_else(|| panic!("{value} is not text"))
}

impl Namespace {
    pub fn new() -> Self {
        let namespace = Self {
            name: format!("chart-{:x}", fastrand::u64(..)),
            home: Home::new().with_env("KUBECONFIG", &provided("SKILLYARD_TEST_KUBECONFIG")),
        };
        namespace.create(&serde_json::json!({
            "apiVersion": "v1", "kind": "Namespace",
            "metadata": {
                "name": namespace.name,
                "labels": { "pod-security.kubernetes.io/enforce": "restricted" },
            },
        }));
        eventually("it has its account", || {
            !namespace.all("serviceaccounts").is_empty()
        });
        namespace
    }

    pub fn kubectl(&self, args: &[&str]) -> Command {
        let mut command = self.home.inside(provided("SKILLYARD_TEST_KUBECTL"), args);
        command.args(["--namespace", &self.name]);
        command
    }

    /// The chart is the argument after `args`, and `values` come from a file.
    pub fn helm(&self, args: &[&str], values: &Value) -> Command {
        let mut command = self.home.inside(provided("SKILLYARD_TEST_HELM"), args);
        command.arg(format!("{ROOT}/deploy/helm/skillyard"));
        command.args(["--namespace", &self.name, "--values"]);
        command.arg(self.home.write("values.json", values.to_string()));
        command
    }

    pub fn create(&self, object: &Value) {
        self.home.write("object.json", object.to_string());
        succeed(&mut self.kubectl(&["create", "--filename", "object.json"]));
    }

    /// `kinds` has commas between.
    pub fn all(&self, kinds: &str) -> Vec<Value> {
        let list = succeed(&mut self.kubectl(&["get", kinds, "--output", "json"])).json();
        items(&list["items"]).to_vec()
    }
}
