//! The separate deployment: two replicas of each service, behind the chart's own gateway.

use std::{collections::BTreeMap, process::ExitStatus};

use serde_json::Value;

use super::{Api, Home, Nginx, Process, free_port, server::TOKEN};

const GATEWAY_FILES: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../deploy/helm/skillyard/files"
);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Service {
    Auth,
    Registry,
    Broker,
}

/// A service, and 0 or 1.
pub type Replica = (Service, usize);

pub struct Replicas {
    /// The gateway's.
    pub url: String,
    gateway: Nginx,
    slots: BTreeMap<Replica, Slot>,
    keys: Value,
    home: Home,
}

struct Slot {
    port: u16,
    process: Option<Process>,
    is_routed: bool,
}

impl Service {
    pub const ALL: [Self; 3] = [Self::Auth, Self::Registry, Self::Broker];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auth => "auth",
            Self::Registry => "registry",
            Self::Broker => "compute-broker",
        }
    }

    /// The starts of the names of the variables that are other services' secrets.
    fn withheld(self) -> &'static [&'static str] {
        match self {
            Self::Auth => &["AWS_", "SKILLYARD_BLOB_"],
            Self::Registry | Self::Broker => &["SKILLYARD_BOOTSTRAP_TOKEN"],
        }
    }
}

impl Replicas {
    pub fn all() -> impl Iterator<Item = Replica> {
        Service::ALL.into_iter().flat_map(|it| [(it, 0), (it, 1)])
    }

    /// `home` comes from [`super::Stores::home`], or from the backend `Replicas`. All six start
    /// at once, as in a cluster.
    pub fn start(home: &Home) -> Self {
        let url = format!("http://127.0.0.1:{}", free_port());
        let mut home = home.clone().with_env("SKILLYARD_INTERNAL_URL", &url);
        for (name, default) in [
            ("SKILLYARD_PUBLIC_URL", &*url),
            ("SKILLYARD_SHUTDOWN_DELAY_S", "3"),
        ] {
            if home.env(name).is_none() {
                home = home.with_env(name, default);
            }
        }
        let keys = home.ok(&["admin", "service-keys", "--json"]).json();
        let slots = std::thread::scope(|scope| {
            let starts = Self::all().map(|replica| {
                let (home, keys, port) = (&home, &keys, free_port());
                scope.spawn(move || {
                    let slot = Slot {
                        port,
                        process: Some(launch(home, keys, replica.0, port)),
                        is_routed: true,
                    };
                    (replica, slot)
                })
            });
            let starts: Vec<_> = starts.collect();
            starts.into_iter().map(|it| it.join().unwrap()).collect()
        });
        let file = home.write("gateway/nginx.conf", configuration(&url, &slots));
        Self {
            gateway: Nginx::start(file.parent().unwrap()),
            url,
            slots,
            keys,
            home,
        }
    }

    /// Through the gateway.
    pub fn first_admin(&self) -> Api {
        Api {
            url: self.url.clone(),
            token: TOKEN.to_owned(),
        }
    }

    /// Past the gateway. It stays the same when the replica starts again.
    pub fn url_of(&self, replica: Replica) -> String {
        format!("http://127.0.0.1:{}", self.slots[&replica].port)
    }

    /// Sends SIGKILL. The gateway is not told.
    pub fn kill(&mut self, replica: Replica) {
        self.slot(replica).process = None;
    }

    /// As Kubernetes does: sends SIGTERM, takes it out of the routes, and waits for its end.
    pub fn terminate(&mut self, replica: Replica) -> ExitStatus {
        let mut process = self.slot(replica).process.take().expect("it runs");
        process.signal("TERM");
        self.route(replica, false);
        process.wait()
    }

    /// Starts one that was killed or terminated.
    pub fn revive(&mut self, replica: Replica) {
        assert!(self.slots[&replica].process.is_none(), "{replica:?} runs");
        let process = launch(&self.home, &self.keys, replica.0, self.slots[&replica].port);
        self.slot(replica).process = Some(process);
        self.route(replica, true);
    }

    /// The gateway first, so that callers see a lost connection, as with one process.
    pub fn kill_all(&mut self) {
        self.gateway.stop();
        Self::all().for_each(|replica| self.kill(replica));
    }

    /// Of the gateway and of each replica that runs.
    pub fn logs(&self) -> String {
        let running = self.slots.values().flat_map(|slot| &slot.process);
        let logs = running.map(|process| self.home.read(&process.log_name()));
        logs.chain([self.gateway.log()]).collect()
    }

    fn slot(&mut self, replica: Replica) -> &mut Slot {
        self.slots.get_mut(&replica).unwrap()
    }

    fn route(&mut self, replica: Replica, is_routed: bool) {
        if std::mem::replace(&mut self.slot(replica).is_routed, is_routed) != is_routed {
            let configuration = configuration(&self.url, &self.slots);
            self.home.write("gateway/nginx.conf", configuration);
            self.gateway.reload();
        }
    }
}

fn launch(home: &Home, keys: &Value, service: Service, port: u16) -> Process {
    let key = keys[service.name()].as_str().unwrap();
    let home = (home.clone().without_env(service.withheld()))
        .without_env(&["SKILLYARD_SECRET_KEY"])
        .with_env("SKILLYARD_SERVICE_KEY", key);
    let mut command = home.command_of(&format!("skillyard-{}", service.name()), &[]);
    command.env("SKILLYARD_LISTEN", format!("127.0.0.1:{port}"));
    Process::spawn(&home, command)
}

fn configuration(url: &str, slots: &BTreeMap<Replica, Slot>) -> String {
    let upstreams = Service::ALL.map(|service| {
        let servers = [0, 1].map(|number| {
            let slot = &slots[&(service, number)];
            let state = if slot.is_routed { "" } else { "down" };
            format!("server 127.0.0.1:{} max_fails=0 {state};", slot.port)
        });
        let (name, servers) = (service.name(), servers.concat());
        format!("upstream {name} {{ {servers} keepalive 32; keepalive_timeout 2s; }}\n")
    });
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let temporary = temporary.map(|kind| format!("{kind}_temp_path {kind};"));
    format!(
        "pid nginx.pid; error_log stderr crit; events {{ worker_connections 4096; }}
        http {{
            {} {}
            include {GATEWAY_FILES}/routes.conf;
            server {{
                listen {};
                set_real_ip_from 127.0.0.1; real_ip_header X-Forwarded-For;
                include {GATEWAY_FILES}/gateway.conf;
            }}
        }}",
        temporary.concat(),
        upstreams.concat(),
        url.trim_start_matches("http://"),
    )
}
