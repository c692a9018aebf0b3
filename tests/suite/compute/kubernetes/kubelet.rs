//! The scheduler and the kubelet of one namespace. A container is its command under bubblewrap,
//! on this machine's own programs. Some images stand for what a real node would report.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread::{JoinHandle, scope, sleep, spawn},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use serde_json::{Value, json};

use super::cluster::Namespace;
use crate::support::{Home, provided};

const TICK: Duration = Duration::from_millis(50);

pub struct Kubelet {
    node: Arc<Node>,
    thread: Option<JoinHandle<()>>,
}

struct Node {
    namespace: Namespace,
    home: Home,
    /// It takes no new pod, and ends no deleted one.
    stalled: AtomicBool,
    stopped: AtomicBool,
}

impl Kubelet {
    pub fn start(namespace: &Namespace) -> Self {
        let node = Arc::new(Node {
            namespace: namespace.clone(),
            home: Home::new(),
            stalled: false.into(),
            stopped: false.into(),
        });
        let status = json!({
            "addresses": [{ "type": "InternalIP", "address": "127.0.0.1" }],
            "daemonEndpoints": { "kubeletEndpoint": { "Port": serve_logs(node.home.path().into()) } },
        });
        let object = json!({ "metadata": { "name": namespace.name }, "status": status });
        namespace.post("/api/v1/nodes", &object).expect(201);
        let running = Arc::clone(&node);
        let thread = Some(spawn(move || running.take_pods()));
        Self { node, thread }
    }

    pub fn stall(&self, stalled: bool) {
        self.node.stalled.store(stalled, SeqCst);
    }

    /// How many pods it has ever taken.
    pub fn pods_taken(&self) -> usize {
        fs::read_dir(self.node.home.path()).unwrap().count()
    }

    /// Makes a file in the working folder of every pod.
    pub fn touch(&self, name: &str) {
        for pod in fs::read_dir(self.node.home.path()).unwrap() {
            let _ = fs::write(pod.unwrap().path().join("scratch/work").join(name), "");
        }
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        self.node.stopped.store(true, SeqCst);
        let _ = self.thread.take().unwrap().join();
    }
}

impl Node {
    fn take_pods(&self) {
        let mut taken = HashSet::new();
        scope(|threads| {
            while !self.stopped.load(SeqCst) {
                for pod in self.namespace.list("pods") {
                    if !self.stalled.load(SeqCst) && taken.insert(name(&pod).to_owned()) {
                        threads.spawn(move || self.run_pod(&pod));
                    }
                }
                sleep(TICK * 2);
            }
        });
    }

    fn run_pod(&self, pod: &Value) {
        let path = format!("pods/{}", name(pod));
        let target = json!({ "name": self.namespace.name });
        let binding = json!({ "metadata": { "name": name(pod) }, "target": target });
        if self
            .namespace
            .post(&format!("{path}/binding"), &binding)
            .status
            != 201
        {
            return;
        }
        let report = |status: &Value| {
            let patch = json!({ "status": status });
            let answer = self.namespace.merge(&format!("{path}/status"), &patch);
            assert!(matches!(answer.status, 200 | 404), "{}", answer.text());
        };
        let mut status = json!({ "startTime": pod["metadata"]["creationTimestamp"] });
        status["phase"] = self.run_containers(pod, &mut status, report).into();
        report(&status);
        // A debug build's copy is large.
        let _ = fs::remove_dir_all(self.home.path().join(name(pod)).join("scratch/bin"));
        while !self.must_end(pod) {
            sleep(TICK * 4);
        }
        self.namespace
            .delete(&format!("{path}?gracePeriodSeconds=0"));
    }

    /// The pod's final phase.
    fn run_containers(&self, pod: &Value, status: &mut Value, report: impl Fn(&Value)) -> &str {
        let lists = [
            ("initContainers", "initContainerStatuses"),
            ("containers", "containerStatuses"),
        ];
        for (containers, statuses) in lists {
            status[statuses] = json!([]);
            for (index, container) in list(&pod["spec"][containers]).iter().enumerate() {
                let entry = json!({ "name": container["name"], "image": container["image"] });
                status[statuses].as_array_mut().unwrap().push(entry);
                let mut enter = |state: Value| {
                    status[statuses][index]["state"] = state;
                    report(status);
                };
                let end = match text(&container["image"]) {
                    "test/missing" => {
                        let why = json!({ "reason": "ErrImagePull", "message": "no such image" });
                        enter(json!({ "waiting": why }));
                        while !self.must_end(pod) {
                            sleep(TICK);
                        }
                        return "Failed";
                    }
                    "test/untidy" => {
                        status["reason"] = "Evicted".into();
                        status["message"] =
                            r#"Usage of EmptyDir volume "scratch" exceeds the limit "1Mi". "#
                                .into();
                        return "Failed";
                    }
                    "test/greedy" => json!({ "exitCode": 137, "reason": "OOMKilled" }),
                    _ => self.run_container(pod, container, || enter(json!({ "running": {} }))),
                };
                let has_failed = end["exitCode"] != 0;
                status[statuses][index]["state"] = json!({ "terminated": end });
                if has_failed {
                    return "Failed";
                }
            }
        }
        "Succeeded"
    }

    fn run_container(&self, pod: &Value, container: &Value, started: impl FnOnce()) -> Value {
        let folder = self.home.path().join(name(pod));
        let file = |kind| format!("{}/{}.{kind}", name(pod), text(&container["name"]));
        let message = self.home.write(&file("message"), "");
        let log = File::create(self.home.path().join(file("log"))).unwrap();
        let mut command = self.sandbox(&folder, container, &message);
        let command = command.stdout(log.try_clone().unwrap()).stderr(log);
        let mut child = command.spawn().unwrap();
        started();
        while child.try_wait().unwrap().is_none() {
            if self.must_end(pod) {
                child.kill().unwrap();
            }
            sleep(TICK);
        }
        let code = child.wait().unwrap().code().unwrap_or(137);
        let from_log = container["terminationMessagePolicy"] == "FallbackToLogsOnError";
        let kind = if code != 0 && from_log {
            "log"
        } else {
            "message"
        };
        json!({ "exitCode": code, "message": self.home.read(&file(kind)) })
    }

    fn sandbox(&self, folder: &Path, container: &Value, message: &Path) -> Command {
        let own = ["--die-with-parent", "--unshare-pid", "--as-pid-1"];
        let mut command = self.home.inside("bwrap", &own);
        command.args(["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]);
        for system in ["/usr", "/bin", "/lib", "/lib64", "/etc"] {
            command.args(["--ro-bind-try", system, system]);
        }
        if container["image"] == "test/helper" {
            let program = self.home.command(&[]).get_program().to_owned();
            command
                .arg("--ro-bind")
                .arg(program)
                .arg("/helper/skillyard");
        }
        let message_path = text(&container["terminationMessagePath"]);
        command.arg("--bind").arg(message).arg(message_path);
        for mount in list(&container["volumeMounts"]) {
            let source = folder
                .join(text(&mount["name"]))
                .join(text(&mount["subPath"]));
            fs::create_dir_all(&source).unwrap();
            let is_fixed = mount["readOnly"] == true;
            command.arg(if is_fixed { "--ro-bind" } else { "--bind" });
            command.arg(source).arg(text(&mount["mountPath"]));
        }
        command.args([
            "--remount-ro",
            "/",
            "--chdir",
            text(&container["workingDir"]),
        ]);
        command.args(["--setenv", "PATH", "/helper:/usr/bin:/bin"]);
        let mut variables = Vec::new();
        for variable in list(&container["env"]) {
            let value = match &variable["valueFrom"]["secretKeyRef"] {
                Value::Null => expand(text(&variable["value"]), &variables),
                key => secret(&self.namespace, text(&key["name"]), text(&key["key"])),
            };
            variables.push((text(&variable["name"]), value));
        }
        let words = list(&container["command"])
            .iter()
            .chain(list(&container["args"]));
        command
            .arg("--")
            .args(words.map(|word| expand(text(word), &variables)));
        command.envs(variables);
        command
    }

    fn must_end(&self, pod: &Value) -> bool {
        let now = self.namespace.get(&format!("pods/{}", name(pod)));
        let is_deleted =
            now.status == 404 || now.json()["metadata"]["deletionTimestamp"].is_string();
        self.stopped.load(SeqCst) || (is_deleted && !self.stalled.load(SeqCst))
    }
}

pub fn secret(namespace: &Namespace, name: &str, key: &str) -> String {
    let secret = namespace.get(&format!("secrets/{name}")).json();
    String::from_utf8(BASE64_STANDARD.decode(text(&secret["data"][key])).unwrap()).unwrap()
}

/// As a kubelet does it: `$(NAME)` is that variable, and `$$` is `$`.
fn expand(word: &str, variables: &[(&str, String)]) -> String {
    let replace = |part: &str| {
        (variables.iter()).fold(part.to_owned(), |part, (name, value)| {
            part.replace(&format!("$({name})"), value)
        })
    };
    word.split("$$").map(replace).collect::<Vec<_>>().join("$")
}

/// Answers the API server's `/containerLogs/NAMESPACE/POD/CONTAINER`, and gives its port.
fn serve_logs(pods: PathBuf) -> u16 {
    let certificate = CertificateDer::from_pem_file(provided("SKILLYARD_TEST_KUBERNETES_CA"));
    let key = PrivateKeyDer::from_pem_file(provided("SKILLYARD_TEST_KUBERNETES_KEY"));
    let provider = rustls::crypto::aws_lc_rs::default_provider().into();
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth();
    let config = config.with_single_cert(vec![certificate.unwrap()], key.unwrap());
    let config = Arc::new(config.unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let answer = move |socket| {
        let connection = rustls::ServerConnection::new(Arc::clone(&config)).ok()?;
        let mut stream = rustls::StreamOwned::new(connection, socket);
        let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let path = head.first()?.split([' ', '?']).nth(1)?;
        let log = fs::read(pods.join(format!("{}.log", path.splitn(4, '/').last()?))).ok()?;
        let length = log.len();
        let head =
            format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n");
        stream.write_all(&[head.as_bytes(), &log].concat()).ok()?;
        stream.flush().ok()
    };
    spawn(move || {
        for socket in listener.incoming().flatten() {
            answer(socket);
        }
    });
    port
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
