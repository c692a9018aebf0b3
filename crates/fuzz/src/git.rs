//! Git's wire in both directions: what a client asks of us, and what a server answers us.

// By its path, since the rest of that service takes minutes to build.
#[path = "../../../services/registry/src/git/wire.rs"]
#[allow(dead_code)]
mod wire;

use std::{io::Write, sync::LazyLock};

use flate2::{
    Compression,
    write::{GzEncoder, ZlibEncoder},
};
use futures_util::future::BoxFuture;
use gix_hash::{Kind::Sha1, ObjectId};
use gix_object::Kind;
use gix_pack::data::{Version, entry::Header, header};
use gix_packetline::decode::{Stream, streaming};
use reqwest::{Method, Request, Response, ResponseBuilderExt, header::CONTENT_TYPE};
use skillyard_sources::{Fetcher, Settings, Source, Transport};
use tokio::runtime::{Builder, Runtime};

use crate::{RECIPE, Target, intake};

const COMMIT: &str = "1111111111111111111111111111111111111111";
/// Between the list of refs and the pack, in an input.
const DIVIDER: u8 = 0xff;

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_time().build().unwrap());

pub const GIT_REQUEST: Target = Target {
    seeds: || {
        let lines = |lines: &[&str]| {
            let packet = |line: &&str| format!("{:04x}{line}\n0000", line.len() + 5);
            lines.iter().map(packet).collect::<String>().into_bytes()
        };
        let (want, have) = (format!("want {COMMIT}"), format!("have {COMMIT}"));
        vec![
            lines(&[&format!("{want} side-band-64k"), "deepen 1", "done"]),
            lines(&[&want, &have]),
        ]
    },
    check: request,
};

pub const GIT_ANSWER: Target = Target {
    seeds: || {
        let (commit, pack) = repository();
        let refs = wire::advertisement(commit).unwrap();
        [wire::Framing::Bare, wire::Framing::SideBand]
            .map(|framing| {
                let mut input = [&refs[..], &[DIVIDER], b"0008NAK\n"].concat();
                framing.data(&pack, &mut input).unwrap();
                input
            })
            .into()
    },
    check: answer,
};

/// Compression changes nothing, the answer is whole packets, and only the served commit is sent.
fn request(body: &[u8]) -> Option<()> {
    let served = COMMIT.parse().unwrap();
    let answer = |body: &[u8], is_gzip| {
        let fetch = wire::Fetch::read(body, is_gzip).ok()?;
        let (lines, pack) = fetch.answer(served).unwrap();
        Some((lines, pack.is_some()))
    };
    let mut packed = GzEncoder::new(Vec::new(), Compression::none());
    packed.write_all(body).unwrap();
    let plain = answer(body, false);
    assert_eq!(answer(&packed.finish().unwrap(), true), plain);

    let (lines, sends_pack) = plain?;
    let text = String::from_utf8_lossy(body);
    assert!(!sends_pack || (text.contains(COMMIT) && text.contains("done")));
    let mut rest = &lines[..];
    while !rest.is_empty() {
        let Ok(Stream::Complete { bytes_consumed, .. }) = streaming(rest) else {
            panic!("the answer is cut short");
        };
        rest = &rest[bytes_consumed..];
    }
    Some(())
}

/// A git server that is only these bytes. Nothing leaves the process.
struct Canned<'a> {
    refs: &'a [u8],
    pack: &'a [u8],
}

impl Transport for Canned<'_> {
    fn send(&self, request: Request) -> BoxFuture<'_, Result<Response, String>> {
        let is_get = request.method() == Method::GET;
        let response = http::Response::builder()
            .url(request.url().clone())
            .header(CONTENT_TYPE, "application/x-git-upload-pack-advertisement")
            .body(if is_get { self.refs } else { self.pack }.to_vec());
        Box::pin(async { Ok(response.unwrap().into()) })
    }
}

/// A commit's id vouches for its files, whatever else the server changes.
fn answer(input: &[u8]) -> Option<()> {
    let (refs, pack) = input.split_at(input.iter().position(|byte| *byte == DIVIDER)?);
    let server = Canned {
        refs,
        pack: &pack[1..],
    };
    let source: Source = "git+https://git.test/notes.git".parse().unwrap();
    let settings = Settings {
        intake: intake::options(),
        ..Settings::default()
    };
    let fetcher = Fetcher::new(&source, &settings, &server, None).unwrap();
    let fetched = RUNTIME.block_on(async {
        let listing = fetcher.list().await?;
        fetcher.download(listing.all()?, &[]).await
    });
    let arrived = fetched.ok()?.items.pop()?;
    intake::is_sound(&arrived.found);
    if arrived.upstream.reference == Some(repository().0.to_string()) {
        assert_eq!(arrived.found.package.file("SKILL.md").unwrap(), RECIPE);
    }
    Some(())
}

/// A commit of one skill, whose document is a delta, and its pack.
fn repository() -> (ObjectId, Vec<u8>) {
    let id = |kind, bytes: &[u8]| gix_object::compute_hash(Sha1, kind, bytes).unwrap();
    let (base, size) = (format!("{RECIPE}More."), RECIPE.len() as u8);
    let copy_the_start = [base.len() as u8, size, 0x90, size];
    let base_id = id(Kind::Blob, base.as_bytes());
    let document = id(Kind::Blob, RECIPE.as_bytes());
    let tree = [b"100644 SKILL.md\0", document.as_bytes()].concat();
    let person = "author <author@git.test> 0 +0000";
    let commit = format!(
        "tree {}\nauthor {person}\ncommitter {person}\n\nAdd\n",
        id(Kind::Tree, &tree)
    );
    let objects = [
        (Header::Commit, commit.as_bytes()),
        (Header::Tree, &tree),
        (Header::RefDelta { base_id }, &copy_the_start),
        (Header::Blob, base.as_bytes()),
    ];
    let mut pack = header::encode(Version::V2, objects.len() as u32).to_vec();
    for (header, bytes) in objects {
        header.write_to(bytes.len() as u64, &mut pack).unwrap();
        let mut packed = ZlibEncoder::new(&mut pack, Compression::none());
        packed.write_all(bytes).unwrap();
        packed.finish().unwrap();
    }
    pack.extend([0; 20]);
    (id(Kind::Commit, commit.as_bytes()), pack)
}
