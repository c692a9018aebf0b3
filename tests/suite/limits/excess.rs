//! Input past each stated limit, against a server whose memory is capped.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, TcpStream},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use flate2::{Compression, write::GzEncoder};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    compute::{JOBS, holding, set_provider},
    support::{Api, BASE, Backend, Home, Process, Response, sha256},
};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
/// It counts stacks and whatever else is reserved, so it is well above what is resident.
const CAP: usize = 768 * MIB;
/// What the sockets between sender and server may hold.
const IN_FLIGHT: usize = 48 * MIB;
const MACHINE: &str = "/api/v1/inventory/machines/00000000000000000000000000000000";
const PUSH: &str = "/api/v1/pushes?scope=project:lab";
const SKILL: &str = "/api/v1/projects/lab/skills/notes";

struct Capped {
    admin: Api,
    _process: Process,
    _home: Home,
}

impl Capped {
    fn start() -> Self {
        let home = Backend::Embedded.home();
        let program = home.command(&[]).get_program().to_owned();
        let script = format!(
            "ulimit -d {} && exec \"$0\" serve --listen 127.0.0.1:0 --job-files-mb 1",
            CAP / KIB
        );
        let mut command = home.inside("sh", &["-c", &script, program.to_str().unwrap()]);
        // Or the stacks would follow the machine's cores.
        command.env("RAYON_NUM_THREADS", "2");
        let process = Process::spawn(&home, command);
        let admin = process.first_admin();
        let project = json!({ "id": "lab" });
        admin.post("/api/v1/projects", project).expect(201);
        admin.publish("notes", "Text.");
        Self {
            admin,
            _process: process,
            _home: home,
        }
    }

    /// The status of the answer to a body of blanks that has no end, and how much of it was sent.
    fn flood(&self, method: &str, path: &str, kind: &str) -> (u16, usize) {
        let Api { url, token } = &self.admin;
        let mut socket = &TcpStream::connect(url.trim_start_matches("http://")).unwrap();
        let head = format!(
            "{method} {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\
             content-type: {kind}\r\ntransfer-encoding: chunked\r\n\r\n"
        );
        socket.write_all(head.as_bytes()).unwrap();
        let (sent, mut line) = (&AtomicUsize::new(0), String::new());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let chunk = format!("{:x}\r\n{}\r\n", 64 * KIB, " ".repeat(64 * KIB));
                while sent.load(Relaxed) < CAP && socket.write_all(chunk.as_bytes()).is_ok() {
                    sent.fetch_add(64 * KIB, Relaxed);
                }
                _ = socket.shutdown(Shutdown::Write);
            });
            _ = BufReader::new(socket).read_line(&mut line);
            let sent = sent.load(Relaxed);
            _ = socket.shutdown(Shutdown::Both);
            let status = line.split(' ').nth(1);
            let status = status.unwrap_or_else(|| panic!("{method} {path} got no answer"));
            (status.parse().unwrap(), sent)
        })
    }

    fn send(&self, method: Method, path: &str, kind: &str, body: Vec<u8>) -> Response {
        let request = self.admin.request(method, path).body(body);
        Response::of(request.header("content-type", kind))
    }

    /// Each answer is a refusal that names its limit, and the server is unharmed.
    #[track_caller]
    fn refused<const N: usize>(self, answers: [(&str, Response); N]) {
        let wrong = answers.iter().filter_map(|(limit, answer)| {
            let said = answer.json()["error"]
                .as_str()
                .unwrap_or_default()
                .replace(',', "");
            let holds = [400, 409, 413, 422].contains(&answer.status) && said.contains(limit);
            (!holds).then(|| format!("{limit}: {} {:.300}", answer.status, answer.text()))
        });
        let wrong: Vec<_> = wrong.collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        self.admin.publish("after", "Text.");
    }
}

#[test]
fn no_route_reads_a_body_far_past_its_limit() {
    let server = Capped::start();
    let stated = [
        ("/api/v1/pushes/plan?scope=project:lab", 128 * MIB),
        ("/api/v1/bundles", 16 * MIB),
        ("/api/v1/decisions", 16 * MIB),
        (SKILL, 49 * MIB),
        ("/mcp", 4 * MIB),
        (MACHINE, 4 * MIB),
        ("/git/project-lab.git/git-upload-pack", 2 * MIB),
        (JOBS, MIB),
        ("/api/v1/projects/lab/job-inputs", MIB),
        ("/api/v1/users", 64 * KIB),
    ];
    let fill = |part| match part {
        "{project}" => "lab",
        "{machine}" => MACHINE.rsplit('/').next().unwrap(),
        "plan" => "plan?scope=project:lab",
        "{tenant}" => "default",
        "{repository}" => "project-lab.git",
        _ if part.starts_with('{') => "notes",
        _ => part,
    };
    let api = server.admin.get("/api/v1/openapi.json").expect(200);
    let (mut met, mut wrong) = (0, Vec::new());
    for (pattern, item) in api["paths"].as_object().unwrap() {
        let path = pattern.split('/').map(fill).collect::<Vec<_>>().join("/");
        for (method, operation) in item.as_object().unwrap() {
            let Some(kinds) = operation["requestBody"]["content"].as_object() else {
                continue;
            };
            let json = kinds.keys().find(|kind| *kind == "application/json");
            let kind = json.or(kinds.keys().next()).unwrap();
            let (status, sent) = server.flood(&method.to_uppercase(), &path, kind);
            let limit = (stated.iter()).find(|(known, _)| *known == path && method != "delete");
            met += usize::from(limit.is_some());
            let holds = match limit {
                Some((_, limit)) => {
                    status == 413 && (*limit..limit + IN_FLIGHT).contains(&(sent + 64 * KIB))
                }
                None => (400..500).contains(&status) && sent < 49 * MIB + IN_FLIGHT,
            };
            wrong.extend((!holds).then(|| format!("{method} {path}: {status} after {sent}")));
        }
    }
    assert_eq!((met, wrong), (stated.len(), Vec::new()));
    server.admin.publish("after", "Text.");
}

#[test]
fn a_skill_past_a_limit_is_refused() {
    let server = Capped::start();
    let admin = server.admin.clone();
    let files = |count, size| {
        let files = (0..count).map(|at| (format!("{at}.txt"), Value::from(" ".repeat(size))));
        admin.put_recipe(
            "notes",
            "Text.",
            json!({ "files": Value::from_iter(files) }),
        )
    };
    let with = |path: String| admin.put_recipe("notes", "", json!({ "files": { path: "" } }));
    let head = |yaml: String| {
        let document = format!("---\nname: notes\n{yaml}\n---\n");
        admin.put(SKILL, json!({ "files": { "SKILL.md": document } }))
    };
    let kernel = |code: String| admin.put_code("notes", &code);
    let indented = |head: &str, depth| {
        let lines = (0..depth).map(|at| format!("{}{head}\n", " ".repeat(at)));
        format!("{}{}pass\n", String::from_iter(lines), " ".repeat(depth))
    };
    let long_name = format!("{BASE}/{}", "a".repeat(65));
    server.refused([
        ("512 files", files(512, 0)),
        ("10 MiB", files(1, 10 * MIB + 1)),
        ("16 MiB", files(2, 8 * MIB)),
        (
            "64 characters",
            admin.put(&long_name, json!({ "files": { "SKILL.md": "" } })),
        ),
        ("32 levels", with("a/".repeat(32) + "b")),
        ("255 bytes", with("a".repeat(256))),
        ("64 KiB", head(format!("a: {}", "b".repeat(64 * KIB)))),
        (
            "too deep",
            head(format!("a: {}{}", "[".repeat(33), "]".repeat(33))),
        ),
        (
            "alias",
            head(format!("a: &a b\nc: [{}]", "*a, ".repeat(65))),
        ),
        ("1 MiB", kernel("#".repeat(MIB + 1))),
        ("nested", kernel("(".repeat(201) + &")".repeat(201))),
        ("indentation", kernel(indented("if a:", 100))),
        ("nested blocks", kernel(indented("while a:", 21))),
        ("deep", kernel("1+".repeat(3100) + "1")),
        ("4300", kernel("1".repeat(4301))),
        ("operators", kernel("1+".repeat(100_000) + "1")),
        ("f-string", kernel(format!("f'{}'", "{a}".repeat(20_000)))),
    ]);
}

fn gzip(mut plain: impl Read) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    io::copy(&mut plain, &mut packed).unwrap();
    packed.finish().unwrap()
}

/// The start of a tar file that holds this.
fn entry(path: &str, size: usize) -> Vec<u8> {
    let mut header = tar::Header::new_ustar();
    header.set_path(path).unwrap();
    header.set_size(size as u64);
    header.set_mode(0o644);
    header.set_cksum();
    header.as_bytes().to_vec()
}

#[test]
fn what_is_small_only_while_it_is_packed_is_refused() {
    let server = Capped::start();
    let zeros = |size| io::repeat(0).take(size as u64);
    let upload = |archive| server.send(Method::PUT, SKILL, "application/gzip", archive);
    let zstd = |path, plain: &[u8]| {
        let body = zstd::encode_all(plain, 1).unwrap();
        let kind = "application/vnd.skillyard.stream.v1+zstd";
        server.send(Method::POST, path, kind, body)
    };
    let push = |push: Value| {
        let record = push.to_string();
        let length = (record.len() as u32).to_be_bytes();
        zstd(PUSH, &[&length, record.as_bytes()].concat())
    };
    let blobs = |count, size| json!({ "blobs": vec![json!({ "sha256": sha256(""), "size": size }); count] });
    let prunes = vec![json!({ "name": "a", "expected_generation": 1 }); 100_001];
    let entries: Vec<_> = (0..100_001)
        .flat_map(|at| entry(&format!("{at}"), 0))
        .collect();
    let fetch = "/git/project-lab.git/git-upload-pack";
    let fetch = server
        .admin
        .request(Method::POST, fetch)
        .body(gzip(zeros(3 * MIB)));
    let answers = [
        (
            "MiB",
            upload(gzip(entry("a", 257 * MIB).chain(zeros(257 * MIB)))),
        ),
        ("100000", upload(gzip(&*entries))),
        (
            "134217728",
            zstd(PUSH, &(128 * MIB as u32 + 1).to_be_bytes()),
        ),
        ("100000 skills", push(json!({ "prune": prunes }))),
        ("4294967296", push(blobs(410, 10 * MIB))),
        ("10485760", push(blobs(1, 10 * MIB + 1))),
        (
            "268435456",
            zstd("/api/v1/import", &entry("index.json", 256 * MIB + 1)),
        ),
        (
            "2097152",
            Response::of(fetch.header("content-encoding", "gzip")),
        ),
    ];
    server.refused(answers);
}

#[test]
fn a_list_or_a_text_past_its_limit_is_refused() {
    let server = Capped::start();
    let admin = server.admin.clone();
    set_provider(&admin, "held", holding());
    let post = |route: &str, body| admin.post(&format!("/api/v1/{route}"), body);
    let report = |folders: usize, skills: usize| {
        let skill = |at| json!({ "name": format!("s{at}"), "scope": "org", "version_id": format!("sha256:{}", sha256("")) });
        let skills: Vec<_> = (0..skills).map(skill).collect();
        let folder = |at| json!({ "folder": format!("/{at}"), "skills": skills });
        let folders: Vec<_> = (0..folders).map(folder).collect();
        let report = json!({ "host": "a", "tenant": "default", "folders": folders });
        admin.put(MACHINE, report)
    };
    let input = |at| json!({ "path": format!("{at}"), "text": "" });
    let inputs: Vec<_> = (0..1001).map(input).collect();
    let rivals = vec![json!({ "name": "a", "description": "b" }); 2001];
    let secret = json!({ "value": "a".repeat(16 * KIB + 1) });
    let recall = json!({ "name": "notes", "version": "1", "reason": "a".repeat(501) });
    let link = json!({ "scope": "project:lab", "expires_in_s": 367 * 86_400 });
    server.refused([
        ("500", report(501, 0)),
        ("10000", report(1, 10_001)),
        (
            "1024",
            admin.post(JOBS, json!({ "command": vec!["a"; 1025] })),
        ),
        (
            "65536",
            admin.post(JOBS, json!({ "command": ["a".repeat(64 * KIB + 1)] })),
        ),
        (
            "1000",
            admin.post(JOBS, json!({ "command": ["a"], "inputs": inputs })),
        ),
        ("2000", post("view/rivals", json!({ "skills": rivals }))),
        (
            "16384",
            admin.put("/api/v1/projects/lab/secrets/KEY", secret),
        ),
        ("500", post("recalls?scope=project:lab", recall)),
        ("366", post("links", link)),
    ]);
}

#[test]
fn a_low_soft_limit_on_files_does_not_limit_the_connections() {
    let home = Backend::Embedded.home();
    let program = home.command(&[]).get_program().to_owned();
    let script = "ulimit -S -n 128 && exec \"$0\" serve --listen 127.0.0.1:0";
    let process = Process::spawn(
        &home,
        home.inside("sh", &["-c", script, program.to_str().unwrap()]),
    );
    let answered = (0..200).map(|_| {
        let mut socket =
            std::net::TcpStream::connect(process.url.trim_start_matches("http://")).unwrap();
        socket
            .set_read_timeout(Some(std::time::Duration::from_secs(30)))
            .unwrap();
        std::io::Write::write_all(&mut socket, b"GET /healthz HTTP/1.1\r\nhost: test\r\n\r\n")
            .unwrap();
        let mut start = [0; 12];
        std::io::Read::read_exact(&mut socket, &mut start).unwrap();
        assert_eq!(&start, b"HTTP/1.1 200");
        socket
    });
    drop(answered.collect::<Vec<_>>());
}
