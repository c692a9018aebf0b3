//! Open streams of the change feed.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::api::Api;

/// A token may have 256.
const STREAMS_PER_USER: usize = 100;

pub struct Watchers(Vec<BufReader<TcpStream>>);

impl Watchers {
    pub fn connect(admin: &Api, count: usize) -> Result<Self> {
        let (address, mut streams) = (admin.url.trim_start_matches("http://"), Vec::new());
        for number in 0..count / STREAMS_PER_USER {
            let token = admin
                .add_user(&format!("watcher-{number}"), "viewer")?
                .token;
            let request = format!(
                "GET /api/v1/feed HTTP/1.1\r\nHost: {address}\r\n\
                 Authorization: Bearer {token}\r\n\r\n"
            );
            for _ in 0..STREAMS_PER_USER {
                let mut stream = TcpStream::connect(address)?;
                stream.set_read_timeout(Some(Duration::from_secs(60)))?;
                stream.write_all(request.as_bytes())?;
                streams.push(BufReader::new(stream));
            }
        }
        let mut watchers = Self(streams);
        watchers.hear("event: ready")?;
        Ok(watchers)
    }

    /// Returns once each has had a line with that text.
    pub fn hear(&mut self, text: &str) -> Result<()> {
        for stream in &mut self.0 {
            let mut line = String::new();
            while !line.contains(text) {
                line.clear();
                ensure!(stream.read_line(&mut line)? > 0, "a stream has ended");
            }
        }
        Ok(())
    }
}
