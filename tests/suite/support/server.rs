//! Real servers, each on a free loopback port and stopped when dropped.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Stdio},
};

use sea_orm::{ConnectionTrait, Database};
use serde_json::{Value, json};

use super::{Api, Home, provided};

const TOKEN: &str = "the-first-token-of-a-server-under-test";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    /// SQLite and a folder.
    Embedded,
    /// Postgres and S3.
    Team,
}

/// A registry with the project `lab`.
pub struct Server {
    pub admin: Api,
    process: Process,
    home: Home,
}

pub struct Process {
    pub url: String,
    child: Child,
}

impl Backend {
    pub fn chosen() -> Self {
        match std::env::var("SKILLYARD_TEST_BACKEND").as_deref() {
            Ok("postgres") => Self::Team,
            Err(_) => Self::Embedded,
            Ok(other) => panic!("there is no backend `{other}`"),
        }
    }

    /// A machine whose settings name storage of this kind that nothing has used yet.
    pub fn home(self) -> Home {
        let home = Home::new()
            .with_env("SKILLYARD_BOOTSTRAP_TOKEN", TOKEN)
            .with_env("SKILLYARD_DATA_DIR", "data");
        if self == Self::Embedded {
            return home;
        }
        let (name, admin_url) = (
            format!("test_{:x}", fastrand::u64(..)),
            provided("SKILLYARD_TEST_POSTGRES_URL"),
        );
        sql(&admin_url, &format!("CREATE DATABASE {name}"));
        let mut url: reqwest::Url = admin_url.parse().unwrap();
        url.set_path(&name);
        let s3 = [
            "AWS_ENDPOINT",
            "AWS_ACCESS_KEY_ID",
            "AWS_SECRET_ACCESS_KEY",
            "AWS_REGION",
            "AWS_ALLOW_HTTP",
        ];
        s3.iter()
            .fold(home, |home, name| home.with_env(name, &provided(name)))
            .with_env("SKILLYARD_DATABASE_URL", url.as_str())
            .with_env(
                "SKILLYARD_BLOB_URL",
                &format!("{}/{name}", provided("SKILLYARD_TEST_S3_URL")),
            )
            .with_env("SKILLYARD_SECRET_KEY", &"5e".repeat(32))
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
        let process = Process::serve(&home);
        let admin = process.first_admin();
        admin
            .post("/api/v1/projects", json!({ "id": "lab" }))
            .expect(201);
        Self {
            admin,
            process,
            home,
        }
    }

    /// Another process on the same storage.
    pub fn replica(&self) -> Process {
        Process::serve(&self.home)
    }

    /// Sends SIGKILL.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Kills it if it runs, and starts it on the same storage and a new port.
    pub fn restart(&mut self) {
        self.kill();
        self.process = Process::serve(&self.home);
        self.admin = self.process.first_admin();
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
            self.home.read(&self.process.log_name())
        });
        logs.find(|log| log.contains(awaited))
            .expect("it was never logged")
    }
}

impl Process {
    pub fn serve(home: &Home) -> Self {
        Self::start(home, "skillyard", &["serve"])
    }

    /// Returns once its log says where it listens. Standard output goes to `out.txt`.
    pub fn start(home: &Home, program: &str, args: &[&str]) -> Self {
        let mut command = home.command_of(program, args);
        command
            .env("SKILLYARD_LISTEN", "127.0.0.1:0")
            .env("SKILLYARD_LOG_FORMAT", "json");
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
                "{program} did not start:\n{said}"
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

    fn log_name(&self) -> String {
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
