//! A TCP relay that makes a server on loopback answer as if it were far away.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use reqwest::Url;

/// Gives a URL that reaches the port of `url` after `delay`, until this program ends.
pub fn to(url: &str, delay: Duration) -> Result<String> {
    let port = Url::parse(url)?.port().context("the URL has no port")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let relay = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::spawn(move || carry(client, port, delay));
        }
    });
    Ok(relay)
}

/// Bytes wait side by side, so the delay costs no bandwidth.
fn carry(client: TcpStream, port: u16, delay: Duration) -> io::Result<()> {
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    let (client, server) = (&client, &server);
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (queue, waiting) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::scope(|threads| {
        threads.spawn(move || {
            _ = io::copy(&mut { server }, &mut { client });
            client.shutdown(Shutdown::Write)
        });
        threads.spawn(move || {
            for (due, bytes) in waiting {
                thread::sleep(due.saturating_duration_since(Instant::now()));
                { server }.write_all(&bytes)?;
            }
            server.shutdown(Shutdown::Write)
        });
        let (queue, mut buffer) = (queue, vec![0; 1 << 16]);
        while let Ok(length @ 1..) = { client }.read(&mut buffer) {
            _ = queue.send((Instant::now() + delay, buffer[..length].to_vec()));
        }
    });
    Ok(())
}
