//! A namespace of the cluster that `scripts/with-kubernetes` starts.

use std::{
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread::{sleep, spawn},
    time::Duration,
};

use reqwest::{Certificate, Method, blocking::Client};
use serde_json::{Value, json};

use crate::support::{Response, provided};

const DOCS: &str = include_str!("../../../../docs/provider-kubernetes.md");

/// Its administrator.
#[derive(Clone)]
pub struct Namespace {
    pub name: String,
    client: Client,
}

pub fn authority() -> String {
    std::fs::read_to_string(provided("SKILLYARD_TEST_KUBERNETES_CA")).unwrap()
}

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let mut looks = (0..1200).map(|_| {
        sleep(Duration::from_millis(50));
        look()
    });
    looks.find_map(|found| found).expect(what)
}

impl Namespace {
    /// At the `restricted` level, and with the account and the Role of the docs.
    pub fn create() -> Self {
        let roots = Certificate::from_pem_bundle(authority().as_bytes()).unwrap();
        let client = Client::builder().no_proxy().tls_certs_only(roots);
        let namespace = Self {
            name: format!("test-{:x}", fastrand::u64(..)),
            client: client.build().unwrap(),
        };
        let labels = json!({ "pod-security.kubernetes.io/enforce": "restricted" });
        let object = json!({ "metadata": { "name": namespace.name, "labels": labels } });
        namespace.post("/api/v1/namespaces", &object).expect(201);
        let documents = DOCS.split("```yaml").nth(1).unwrap().split("```").next();
        let rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/~";
        let paths = [
            "serviceaccounts".to_owned(),
            format!("{rbac}/roles"),
            format!("{rbac}/rolebindings"),
        ];
        for (path, document) in paths.iter().zip(documents.unwrap().split("---")) {
            let made = namespace.send(Method::POST, path, "application/yaml", document);
            made.expect(201);
        }
        eventually("its default account", || {
            (namespace.get("serviceaccounts/default").status == 200).then_some(())
        });
        namespace
    }

    pub fn token_of(&self, account: &str) -> Value {
        let path = format!("serviceaccounts/{account}/token");
        self.post(&path, &json!({ "spec": {} })).expect(201)["status"]["token"].clone()
    }

    pub fn get(&self, path: &str) -> Response {
        self.send(Method::GET, path, "application/json", "")
    }

    pub fn list(&self, path: &str) -> Vec<Value> {
        let list = self.get(path).expect(200);
        list["items"].as_array().unwrap().clone()
    }

    pub fn post(&self, path: &str, object: &Value) -> Response {
        self.send(Method::POST, path, "application/json", &object.to_string())
    }

    pub fn merge(&self, path: &str, patch: &Value) -> Response {
        let kind = "application/merge-patch+json";
        self.send(Method::PATCH, path, kind, &patch.to_string())
    }

    pub fn delete(&self, path: &str) -> Response {
        self.send(Method::DELETE, path, "application/json", "")
    }

    /// A relative path is one of the namespace's core resources, and `~` stands for its name.
    fn send(&self, method: Method, path: &str, kind: &str, body: &str) -> Response {
        let base = match path.starts_with('/') {
            true => "",
            false => "/api/v1/namespaces/~/",
        };
        let path = format!("{base}{path}").replace('~', &self.name);
        let url = provided("SKILLYARD_TEST_KUBERNETES_URL") + &path;
        let request = self.client.request(method, url);
        let request = request.bearer_auth(provided("SKILLYARD_TEST_KUBERNETES_TOKEN"));
        Response::of(request.header("content-type", kind).body(body.to_owned()))
    }
}

/// A lasting address for a server that moves or goes away.
pub struct Relay {
    pub address: String,
    state: Arc<Mutex<(Option<String>, Vec<TcpStream>)>>,
}

impl Relay {
    pub fn to(url: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            address: listener.local_addr().unwrap().to_string(),
            state: Arc::default(),
        };
        relay.point(Some(url));
        let state = Arc::clone(&relay.state);
        spawn(move || {
            for near in listener.incoming().flatten() {
                let (target, open) = &mut *state.lock().unwrap();
                let Some(Ok(far)) = target.as_ref().map(TcpStream::connect) else {
                    continue;
                };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    spawn(move || {
                        let _ = to.set_nodelay(true);
                        let _ = std::io::copy(&mut from, &mut to);
                        let _ = to.shutdown(Shutdown::Both);
                    });
                }
                open.push(near);
            }
        });
        relay
    }

    /// It cuts every connection.
    pub fn point(&self, url: Option<&str>) {
        let (target, open) = &mut *self.state.lock().unwrap();
        *target = url.map(|url| url.split("://").last().unwrap().to_owned());
        for connection in open.drain(..) {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }
}
