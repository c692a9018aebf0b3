//! Real servers, each on a free loopback port and stopped when dropped.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, ExitStatus, Stdio},
};

use sea_orm::{ConnectionTrait, Database};
use serde_json::{Value, json};

use super::{Api, Home, Replicas, provided, signal};

const BACKEND: &str = "SKILLYARD_TEST_BACKEND";
pub(super) const TOKEN: &str = "the-first-token-of-a-server-under-test";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    /// SQLite and a folder.
    Embedded,
    /// Postgres and S3.
    Team,
    /// Those and Redis, under two replicas of each service behind nginx.
    Replicas,
}

/// A registry with the project `lab`.
pub struct Server {
    pub admin: Api,
    running: Running,
    home: Home,
}

enum Running {
    Whole(Process),
    Apart(Replicas),
}

pub struct Process {
    pub url: String,
    child: Child,
}

/// Where the servers behind a deployment are.
pub struct Stores {
    /// A superuser's URL.
    pub postgres_url: String,
    pub redis_url: String,
    pub s3_endpoint: String,
}

impl Backend {
    pub fn chosen() -> Self {
        match std::env::var(BACKEND).as_deref() {
            Ok("postgres") => Self::Team,
            Ok("replicas") => Self::Replicas,
            Err(_) => Self::Embedded,
            Ok(other) => panic!("there is no backend `{other}`"),
        }
    }

    /// The chosen storage under one process, for tests of what a process counts by itself, and of
    /// a NUL in a path, which nginx refuses.
    pub fn whole() -> Self {
        match Self::chosen() {
            Self::Replicas => Self::Team,
            other => other,
        }
    }

    /// A machine whose settings name storage of this kind that nothing has used yet.
    pub fn home(self) -> Home {
        match self {
            Self::Embedded => Home::new()
                .with_env("SKILLYARD_BOOTSTRAP_TOKEN", TOKEN)
                .with_env("SKILLYARD_DATA_DIR", "data"),
            Self::Team => (Self::Replicas.home()).without_env(&[BACKEND, "SKILLYARD_REDIS_URL"]),
            Self::Replicas => Stores::provided().home(),
        }
    }
}

impl Stores {
    /// Those of `scripts/with-servers`.
    pub fn provided() -> Self {
        Self {
            postgres_url: provided("SKILLYARD_TEST_POSTGRES_URL"),
            redis_url: provided("SKILLYARD_TEST_REDIS_URL"),
            s3_endpoint: provided("AWS_ENDPOINT"),
        }
    }

    /// The settings of a separate deployment, with a new database and a new prefix in the bucket.
    pub fn home(&self) -> Home {
        let name = format!("test_{:x}", fastrand::u64(..));
        sql(&self.postgres_url, &format!("CREATE DATABASE {name}"));
        let mut url: reqwest::Url = self.postgres_url.parse().unwrap();
        url.set_path(&name);
        let s3 = [
            "AWS_ACCESS_KEY_ID",
            "AWS_SECRET_ACCESS_KEY",
            "AWS_REGION",
            "AWS_ALLOW_HTTP",
        ];
        let home = Backend::Embedded.home();
        s3.iter()
            .fold(home, |home, name| home.with_env(name, &provided(name)))
            .with_env(BACKEND, "replicas")
            .with_env("AWS_ENDPOINT", &self.s3_endpoint)
            .with_env("SKILLYARD_DATABASE_URL", url.as_str())
            .with_env("SKILLYARD_REDIS_URL", &self.redis_url)
            .with_env(
                "SKILLYARD_BLOB_URL",
                &format!("{}/{name}", provided("SKILLYARD_TEST_S3_URL")),
            )
            .with_env("SKILLYARD_SECRET_KEY", &"5e".repeat(32))
    }
}

impl Running {
    /// With its first administrator.
    fn start(home: &Home) -> (Self, Api) {
        if home.env(BACKEND).is_some() {
            let replicas = Replicas::start(home);
            let admin = replicas.first_admin();
            (Self::Apart(replicas), admin)
        } else {
            let process = Process::serve(home);
            let admin = process.first_admin();
            (Self::Whole(process), admin)
        }
    }
}

pub fn sql(url: &str, statement: &str) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(async {
        let database = Database::connect(url).await.unwrap();
        database.execute_unprepared(statement).await.unwrap();
        database.close().await.unwrap();
    });
}

impl Server {
    pub fn start() -> Self {
        Self::start_in(Backend::chosen().home())
    }

    /// For tests of all that a view holds: of the built-in skills, only `example_stats` is on.
    pub fn without_library(self) -> Self {
        let admin = &self.admin;
        let view = admin.get("/api/v1/view/skills?scope=builtin").expect(200);
        for list in ["skills", "collections"] {
            for item in view[list].as_array().unwrap() {
                let name = item["name"].as_str().unwrap();
                let name = format!("builtin/{name}");
                if name != "builtin/example_stats" {
                    let switch = json!({ "name": name, "level": "tenant", "state": "disabled" });
                    admin.put("/api/v1/switches", switch).expect(200);
                }
            }
        }
        self
    }

    /// `home` comes from [`Backend::home`].
    pub fn start_in(home: Home) -> Self {
        let (running, admin) = Running::start(&home);
        admin
            .post("/api/v1/projects", json!({ "id": "lab" }))
            .expect(201);
        Self {
            admin,
            running,
            home,
        }
    }

    /// Another process on the same storage.
    pub fn replica(&self) -> Process {
        Process::serve(&self.home)
    }

    /// Sends SIGKILL.
    pub fn kill(&mut self) {
        match &mut self.running {
            Running::Whole(process) => process.kill(),
            Running::Apart(replicas) => replicas.kill_all(),
        }
    }

    /// Kills it if it runs, and starts it on the same storage and a new port.
    pub fn restart(&mut self) {
        self.kill();
        (self.running, self.admin) = Running::start(&self.home);
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Of the embedded default.
    pub fn blob_folder(&self) -> PathBuf {
        self.home.path().join("data/blobs")
    }

    /// The log, once `awaited` is in it.
    pub fn log_with(&self, awaited: &str) -> String {
        let mut logs = (0..1000).map(|_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            match &self.running {
                Running::Whole(process) => self.home.read(&process.log_name()),
                Running::Apart(replicas) => replicas.logs(),
            }
        });
        logs.find(|log| log.contains(awaited))
            .expect("it was never logged")
    }
}

impl Process {
    pub fn serve(home: &Home) -> Self {
        Self::start(home, "skillyard", &["serve"])
    }

    pub fn start(home: &Home, program: &str, args: &[&str]) -> Self {
        let mut command = home.command_of(program, args);
        command.env("SKILLYARD_LISTEN", "127.0.0.1:0");
        Self::spawn(home, command)
    }

    /// Returns once its log says where it listens. Standard output goes to `out.txt`.
    pub fn spawn(home: &Home, mut command: Command) -> Self {
        command.env("SKILLYARD_LOG_FORMAT", "json");
        let stdout = File::options()
            .create(true)
            .append(true)
            .open(home.path().join("out.txt"))
            .unwrap();
        let mut child = command
            .stdout(stdout)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();

        let (mut log, mut said) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        let mut process = Self {
            url: String::new(),
            child,
        };
        while process.url.is_empty() {
            let start = said.len();
            assert!(
                log.read_line(&mut said).unwrap() > 0,
                "{} did not start:\n{said}",
                command.get_program().display()
            );
            let line: Value = serde_json::from_str(&said[start..]).unwrap_or_default();
            process.url = line["url"]
                .as_str()
                .unwrap_or_default()
                .trim_end_matches('/')
                .to_owned();
        }
        let mut kept = File::create(home.path().join(process.log_name())).unwrap();
        std::thread::spawn(move || std::io::copy(&mut log, &mut kept));
        process
    }

    pub fn first_admin(&self) -> Api {
        Api {
            url: self.url.clone(),
            token: TOKEN.to_owned(),
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// `name` is as in `TERM`.
    pub fn signal(&self, name: &str) {
        signal(self.id(), name);
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }

    pub(super) fn log_name(&self) -> String {
        format!("{}.log", self.id())
    }

    fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
