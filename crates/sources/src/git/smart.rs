//! Git's smart HTTP: version 2, which gives any commit by its id, or version 0 where that is all.

use std::{collections::HashMap, io};

use bytes::Bytes;
use gix_hash::ObjectId;
use gix_packetline::{
    PacketLineRef,
    blocking_io::encode,
    decode::{self, Stream},
};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use url::Url;

use super::commit_id;
use crate::{
    Error,
    error::excerpt,
    http::{Http, MAX_LISTING_BYTES, below},
};

const ANSWER: &str = "the git server's answer";

pub(super) struct Server<'a> {
    http: &'a Http<'a>,
    endpoint: Url,
    capabilities: Vec<String>,
    /// What version 0 lists at once. Version 2 is asked.
    refs: Option<HashMap<String, ObjectId>>,
}

impl<'a> Server<'a> {
    pub async fn greet(http: &'a Http<'a>, repository: &Url) -> Result<Self, Error> {
        let mut url = below(repository, ["info", "refs"]);
        url.set_query(Some("service=git-upload-pack"));
        let answer = http.send(&url, headers(true), None, MAX_LISTING_BYTES);
        let answer = answer.await?;
        let kind = answer.headers.get(CONTENT_TYPE).map(HeaderValue::as_bytes);
        if !kind.is_some_and(|it| it.starts_with(b"application/x-git-upload-pack-advertisement")) {
            let cause = "it does not speak git's smart HTTP";
            return Err(Error::invalid_at(repository, cause));
        }
        let mut lines = text_lines(&answer.body)?;
        lines.retain(|line| !line.starts_with('#'));
        let (capabilities, refs) = if lines.first().is_some_and(|line| line == "version 2") {
            (lines, None)
        } else {
            let listed = lines.iter().find_map(|line| line.split_once('\0'));
            let listed = listed.unwrap_or_default().1.split(' ');
            (listed.map(str::to_owned).collect(), Some(refs_in(&lines)))
        };
        // A repository that has moved is asked at its new place.
        let endpoint = answer.url.join("../git-upload-pack");
        Ok(Self {
            http,
            endpoint: endpoint.map_err(|cause| Error::invalid(ANSWER, cause))?,
            capabilities,
            refs,
        })
    }

    /// In git's own order, where a tag comes before a branch.
    pub async fn resolve(&self, name: &str) -> Result<ObjectId, Error> {
        let names = ["", "refs/", "refs/tags/", "refs/heads/"].map(|it| format!("{it}{name}"));
        let asked;
        let refs = match &self.refs {
            Some(refs) => refs,
            None => {
                let mut arguments = vec!["peel".to_owned()];
                arguments.extend(names.iter().map(|name| format!("ref-prefix {name}")));
                let request = command("ls-refs", &arguments);
                asked = refs_in(&text_lines(&self.post(request, MAX_LISTING_BYTES).await?)?);
                &asked
            }
        };
        let commit = names.iter().find_map(|name| refs.get(name)).copied();
        commit.ok_or_else(|| Error::NotInRepository(format!("branch or tag `{name}`")))
    }

    pub async fn pack(&self, commit: ObjectId, limit: u64) -> Result<Vec<u8>, Error> {
        let request = match self.refs {
            None => self.fetch_command(commit),
            Some(_) => self.upload_request(commit),
        };
        let answer = self.post(request, limit).await?;
        let (mut rest, mut pack) = (&answer[..], Vec::with_capacity(answer.len()));
        while !rest.is_empty() {
            // With no side band, the pack follows the last line bare.
            if rest.starts_with(b"PACK") {
                return Ok(rest.to_vec());
            }
            match next_packet(&mut rest)? {
                [1, data @ ..] => pack.extend_from_slice(data),
                [3, message @ ..] => return Err(refusal(message)),
                _ => {}
            }
        }
        Ok(pack)
    }

    fn fetch_command(&self, commit: ObjectId) -> io::Result<Vec<u8>> {
        let features = self.capabilities.iter();
        let features = features.filter_map(|it| it.strip_prefix("fetch="));
        let is_shallow = features
            .flat_map(|it| it.split(' '))
            .any(|it| it == "shallow");
        let want = format!("want {commit}");
        let mut arguments = vec![&*want, "ofs-delta", "no-progress"];
        arguments.extend(is_shallow.then_some("deepen 1"));
        arguments.push("done");
        command("fetch", &arguments)
    }

    fn upload_request(&self, commit: ObjectId) -> io::Result<Vec<u8>> {
        let mut features = vec!["side-band-64k", "ofs-delta", "no-progress", "shallow"];
        features.retain(|feature| self.capabilities.iter().any(|it| it == feature));
        let want = format!("want {commit} {}", features.join(" "));
        let mut body = Vec::new();
        encode::text_to_write(want.trim_end().as_bytes(), &mut body)?;
        if features.contains(&"shallow") {
            encode::text_to_write(b"deepen 1", &mut body)?;
        }
        encode::flush_to_write(&mut body)?;
        encode::text_to_write(b"done", &mut body)?;
        Ok(body)
    }

    async fn post(&self, body: io::Result<Vec<u8>>, limit: u64) -> Result<Bytes, Error> {
        let body = Some(body.map_err(|it| Error::invalid("the ref", it))?.into());
        let mut headers = headers(self.refs.is_none());
        let kinds = [
            (CONTENT_TYPE, "application/x-git-upload-pack-request"),
            (ACCEPT, "application/x-git-upload-pack-result"),
        ];
        headers.extend(kinds.map(|(name, kind)| (name, HeaderValue::from_static(kind))));
        let answer = self.http.send(&self.endpoint, headers, body, limit).await?;
        Ok(answer.body)
    }
}

fn headers(is_version_2: bool) -> HeaderMap {
    let mut headers = HeaderMap::new();
    if is_version_2 {
        headers.insert("git-protocol", HeaderValue::from_static("version=2"));
    }
    headers
}

fn command(name: &str, arguments: &[impl AsRef<str>]) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    encode::text_to_write(format!("command={name}").as_bytes(), &mut body)?;
    encode::delim_to_write(&mut body)?;
    for argument in arguments {
        encode::text_to_write(argument.as_ref().as_bytes(), &mut body)?;
    }
    encode::flush_to_write(&mut body)?;
    Ok(body)
}

/// Empty for a packet that only separates others.
fn next_packet<'b>(rest: &mut &'b [u8]) -> Result<&'b [u8], Error> {
    let packet = decode::streaming(rest).map_err(|cause| Error::invalid(ANSWER, cause))?;
    let Stream::Complete {
        line,
        bytes_consumed,
    } = packet
    else {
        return Err(Error::invalid(ANSWER, "it is cut short"));
    };
    *rest = &rest[bytes_consumed..];
    match line {
        PacketLineRef::Data([b'E', b'R', b'R', b' ', message @ ..]) => Err(refusal(message)),
        PacketLineRef::Data(data) => Ok(data),
        _ => Ok(&[]),
    }
}

fn refusal(message: &[u8]) -> Error {
    Error::Git(excerpt(&String::from_utf8_lossy(message)))
}

fn text_lines(mut rest: &[u8]) -> Result<Vec<String>, Error> {
    let mut lines = Vec::new();
    while !rest.is_empty() {
        let line = next_packet(&mut rest)?.trim_ascii_end();
        lines.extend((!line.is_empty()).then(|| String::from_utf8_lossy(line).into_owned()));
    }
    Ok(lines)
}

/// An annotated tag stands for its commit, which follows it in either version.
fn refs_in(lines: &[String]) -> HashMap<String, ObjectId> {
    let parse = |line: &String| {
        let mut words = line.split('\0').next()?.split(' ');
        let (id, name) = (words.next()?, words.next()?);
        let peeled = words.find_map(|word| word.strip_prefix("peeled:"));
        let name = name.trim_end_matches("^{}").to_owned();
        Some((name, commit_id(peeled.unwrap_or(id))?))
    };
    lines.iter().filter_map(parse).collect()
}
