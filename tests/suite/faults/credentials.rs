//! What clients do to tokens and to jobs' secrets: make one, look for it, and end it.

use reqwest::Method;
use serde_json::json;

use super::{checker::Step, history::History};
use crate::support::{Api, Service, column};

const SECRETS: &str = "/api/v1/projects/lab/secrets";
/// What its register holds while it is in force.
const IN_FORCE: u64 = 0;

#[derive(Clone)]
pub enum Credential {
    Token { id: String, secret: String },
    Secret { name: String },
}

impl Credential {
    /// A token at the service for identity, else a secret. None without an answer.
    pub fn create(history: &History, api: &Api, at: Service, unique: u64) -> Option<Self> {
        let made = if at == Service::Auth {
            let body = json!({ "name": "client", "kind": "agent" });
            let request = api.request(Method::POST, "/api/v1/tokens").json(&body);
            let call = history.call(request, &[201]);
            call.count("mint a token");
            let issued = call.answer?.json();
            let [id, secret] = ["id", "token"].map(|it| issued[it].as_str().unwrap().to_owned());
            Self::Token { id, secret }
        } else {
            let name = format!("SECRET_{unique}");
            let request = api.request(Method::PUT, &format!("{SECRETS}/{name}"));
            let call = history.call(request.json(&json!({ "value": name })), &[200]);
            call.count("set a secret");
            call.answer.map(|_| Self::Secret { name })?
        };
        history.open(made.register(), IN_FORCE);
        Some(made)
    }

    /// The service that keeps it.
    pub fn keeper(&self) -> Service {
        match self {
            Self::Token { .. } => Service::Auth,
            Self::Secret { .. } => Service::Broker,
        }
    }

    /// Whether it is surely gone.
    pub fn end(&self, history: &History, api: &Api) -> bool {
        let (kind, path) = match self {
            Self::Token { id, .. } => ("revoke a token", format!("/api/v1/tokens/{id}")),
            Self::Secret { name } => ("remove a secret", format!("{SECRETS}/{name}")),
        };
        let call = history.call(api.request(Method::DELETE, &path), &[204, 404]);
        let step = match &call.answer {
            Some(answer) if answer.status == 404 => saw(false),
            _ => Step::Swapped {
                expected: 1,
                to: None,
                generation: None,
            },
        };
        call.record(kind, self.register(), step);
        call.answer.is_some()
    }

    /// Any service checks a token. A secret is seen only at its keeper.
    pub fn look(&self, history: &History, api: &Api, at: Service) {
        match self {
            Self::Token { id, secret } => {
                let path = match at {
                    Service::Auth => "/api/v1/whoami",
                    Service::Registry => "/api/v1/limits",
                    Service::Broker => "/api/v1/projects/lab/jobs",
                };
                let request = api.with_token(secret).request(Method::GET, path);
                let call = history.call(request, &[200, 401]);
                if let Some(answer) = &call.answer {
                    call.record("use a token", id, saw(answer.status == 200));
                }
            }
            Self::Secret { name } => {
                let call = history.call(api.request(Method::GET, SECRETS), &[200]);
                if let Some(answer) = &call.answer {
                    let names = column(&answer.json()["secrets"], "name");
                    let is_listed = names.as_array().unwrap().contains(&json!(name));
                    call.record("list secrets", name, saw(is_listed));
                }
            }
        }
    }

    fn register(&self) -> &str {
        match self {
            Self::Token { id: key, .. } | Self::Secret { name: key } => key,
        }
    }
}

fn saw(is_in_force: bool) -> Step {
    Step::Saw {
        generation: None,
        live: is_in_force.then_some(IN_FORCE),
    }
}
