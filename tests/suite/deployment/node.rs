//! What a node does for a pod, without a container runtime.
//!
//! A pod's command runs under bubblewrap with its spec's user, environment and mounts, on a
//! read-only root. Each pod has a loopback address, which stands in for 0.0.0.0, and a Service's
//! name resolves to its pods. Network policies and resource limits are not enforced.

use std::{
    collections::BTreeMap,
    fs::File,
    net::TcpStream,
    path::PathBuf,
    process::{Child, Command},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::cluster::{Namespace, items, text};
use crate::support::{Home, Service, eventually, program};

pub struct Node {
    home: Home,
    /// The namespace's Services, Secrets and ConfigMaps.
    objects: Vec<Value>,
    pub pods: Vec<Pod>,
}

pub struct Pod {
    pub manifest: Value,
    pub address: String,
    process: Option<Child>,
}

impl Node {
    pub fn new(namespace: &Namespace, manifests: Vec<Value>) -> Self {
        let network = format!("127.{}.{}", fastrand::u8(1..255), fastrand::u8(..));
        let pods = manifests.into_iter().zip(1..).map(|(manifest, host)| Pod {
            manifest,
            address: format!("{network}.{host}"),
            process: None,
        });
        Self {
            home: namespace.home.clone(),
            objects: namespace.all("services,secrets,configmaps"),
            pods: pods.collect(),
        }
    }

    /// Has the API server admit the pods of each Deployment, and runs them until they are ready.
    pub fn with_deployments(namespace: &Namespace) -> Self {
        let scalers = namespace.all("horizontalpodautoscalers");
        let mut admitted = Vec::new();
        for deployment in namespace.all("deployments") {
            let (name, spec) = (&deployment["metadata"]["name"], &deployment["spec"]);
            let scaler = (scalers.iter()).find(|it| it["spec"]["scaleTargetRef"]["name"] == *name);
            let replicas = scaler.map_or(&spec["replicas"], |it| &it["spec"]["minReplicas"]);
            for number in 0..replicas.as_u64().unwrap() {
                let mut pod = spec["template"].clone();
                (pod["apiVersion"], pod["kind"]) = (json!("v1"), json!("Pod"));
                pod["metadata"]["name"] = format!("{}-{number}", text(name)).into();
                admitted.push(pod);
            }
        }
        namespace.create(&json!({ "apiVersion": "v1", "kind": "List", "items": admitted }));
        let mut node = Self::new(namespace, admitted);
        for index in 0..node.pods.len() {
            let log = File::create(node.home.path().join(node.pods[index].name())).unwrap();
            let mut command = node.command(&node.pods[index]);
            command.stdout(log.try_clone().unwrap()).stderr(log);
            node.pods[index].process = Some(command.spawn().unwrap());
        }
        for pod in &mut node.pods {
            eventually(&format!("{} is ready", pod.name()), || {
                let ended = pod.process.as_mut().unwrap().try_wait().unwrap();
                assert_eq!(ended, None, "{}", node.home.read(pod.name()));
                pod.passes("readinessProbe")
            });
        }
        node
    }

    /// The pods behind a Service's port of that name.
    pub fn urls_of(&self, service: &Value, port: &Value) -> Vec<String> {
        let service = self.object("Service", service).unwrap();
        let mut ports = items(&service["spec"]["ports"]).iter();
        let target = &ports.find(|it| it["name"] == *port).unwrap()["targetPort"];
        let url = |pod: &Pod| format!("http://{}", pod.socket(target));
        self.behind(service).map(url).collect()
    }

    pub fn environment(&self, pod: &Pod) -> BTreeMap<String, String> {
        let mut environment = BTreeMap::new();
        for source in items(&pod.container()["envFrom"]) {
            environment.extend(self.data("Secret", &source["secretRef"]["name"]).unwrap());
        }
        for variable in items(&pod.container()["env"]) {
            let source = &variable["valueFrom"]["secretKeyRef"];
            let value = match variable["value"].as_str() {
                Some(value) => Some(pod.localized(value)),
                None => (self.data("Secret", &source["name"]))
                    .and_then(|mut data| data.remove(text(&source["key"]))),
            };
            assert!(value.is_some() || source["optional"] == true, "{variable}");
            environment.extend(value.map(|value| (text(&variable["name"]).to_owned(), value)));
        }
        environment
    }

    pub fn command(&self, pod: &Pod) -> Command {
        let (spec, container) = (&pod.manifest["spec"], pod.container());
        let user = spec["securityContext"]["runAsUser"].to_string();
        let isolation = ["--unshare-user", "--unshare-pid", "--die-with-parent"];
        let mut command = self.home.inside("bwrap", &isolation);
        command.args(["--uid", &user, "--dev", "/dev", "--proc", "/proc"]);
        for path in ["/usr", "/lib", "/lib64", "/etc/ssl/certs"] {
            command.args(["--ro-bind-try", path, path]);
        }
        let services = Service::ALL.map(|service| format!("skillyard-{}", service.name()));
        for name in services.iter().map(String::as_str).chain(["skillyard"]) {
            let inside = format!("/image/{name}");
            command.arg("--ro-bind").arg(program(name)).arg(inside);
        }
        let hosts = self
            .home
            .write(&format!("hosts/{}", pod.name()), self.hosts());
        command.arg("--ro-bind").arg(hosts).arg("/etc/hosts");
        for mount in items(&container["volumeMounts"]) {
            let folder = self.volume(pod, &mount["name"]);
            let is_read_only = mount["readOnly"] == true;
            command.arg(if is_read_only { "--ro-bind" } else { "--bind" });
            command.arg(folder).arg(text(&mount["mountPath"]));
        }
        command.args(["--remount-ro", "/", "--chdir", "/", "--clearenv"]);
        command.args(["--setenv", "PATH", "/image:/usr/sbin"]);
        for (name, value) in self.environment(pod) {
            command.args(["--setenv", &name, &value]);
        }
        command.args(items(&container["command"]).iter().map(text));
        command
    }

    /// Where a volume's files are on this machine.
    pub fn volume(&self, pod: &Pod, name: &Value) -> PathBuf {
        let mut volumes = items(&pod.manifest["spec"]["volumes"]).iter();
        let volume = volumes.find(|volume| volume["name"] == *name).unwrap();
        let folder = format!("volumes/{}/{}", pod.name(), text(name));
        std::fs::create_dir_all(self.home.path().join(&folder)).unwrap();
        if let Some(source) = volume.get("configMap") {
            for (file, content) in self.data("ConfigMap", &source["name"]).unwrap() {
                (self.home).write(&format!("{folder}/{file}"), pod.localized(&content));
            }
        }
        self.home.path().join(folder)
    }

    fn hosts(&self) -> String {
        let services = self.objects.iter().filter(|it| it["kind"] == "Service");
        let lines = services.flat_map(|service| {
            let name = text(&service["metadata"]["name"]);
            (self.behind(service)).map(move |pod| format!("{} {name}\n", pod.address))
        });
        lines.collect()
    }

    fn behind<'a>(&'a self, service: &'a Value) -> impl Iterator<Item = &'a Pod> {
        let selector = service["spec"]["selector"].as_object().unwrap();
        self.pods.iter().filter(|pod| {
            let labels = &pod.manifest["metadata"]["labels"];
            selector.iter().all(|(name, value)| labels[name] == *value)
        })
    }

    fn object(&self, kind: &str, name: &Value) -> Option<&Value> {
        (self.objects.iter()).find(|it| it["kind"] == kind && it["metadata"]["name"] == *name)
    }

    fn data(&self, kind: &str, name: &Value) -> Option<BTreeMap<String, String>> {
        let plain = |value| match kind {
            "Secret" => String::from_utf8(BASE64_STANDARD.decode(text(value)).unwrap()).unwrap(),
            _ => text(value).to_owned(),
        };
        let data = self.object(kind, name)?["data"].as_object()?.iter();
        Some((data.map(|(key, value)| (key.clone(), plain(value)))).collect())
    }
}

impl Pod {
    pub fn name(&self) -> &str {
        text(&self.manifest["metadata"]["name"])
    }

    pub fn container(&self) -> &Value {
        &self.manifest["spec"]["containers"][0]
    }

    pub fn passes(&self, probe: &str) -> bool {
        let probe = &self.container()[probe];
        let Some(get) = probe.get("httpGet") else {
            return TcpStream::connect(self.socket(&probe["tcpSocket"]["port"])).is_ok();
        };
        let url = format!("http://{}{}", self.socket(&get["port"]), text(&get["path"]));
        let client = reqwest::blocking::Client::builder().no_proxy().build();
        (client.unwrap().get(url).send()).is_ok_and(|answer| answer.status().is_success())
    }

    fn socket(&self, port_name: &Value) -> String {
        let mut ports = items(&self.container()["ports"]).iter();
        let port = ports.find(|port| port["name"] == *port_name).unwrap();
        format!("{}:{}", self.address, port["containerPort"])
    }

    fn localized(&self, text: &str) -> String {
        text.replace("0.0.0.0:", &format!("{}:", self.address))
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        if let Some(process) = &mut self.process {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }
}
