//! A loopback proxy that counts what passes, and can fail.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

pub struct Proxy {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    sent: Vec<u8>,
    received: usize,
    /// How many bytes of each connection's answers pass.
    limit: Option<usize>,
    open: Vec<TcpStream>,
}

impl Proxy {
    pub fn to(url: &str) -> Self {
        let upstream = url
            .trim_start_matches("http://")
            .trim_end_matches('/')
            .to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = TcpStream::connect(&upstream) else {
                    continue;
                };
                let copy = |stream: &TcpStream| stream.try_clone().unwrap();
                shared.lock().unwrap().open.push(copy(&client));
                let (up, down, mut passed) = (Arc::clone(&shared), Arc::clone(&shared), 0);
                pump(copy(&client), copy(&server), move |bytes| {
                    up.lock().unwrap().sent.extend(bytes);
                    true
                });
                pump(server, client, move |bytes| {
                    let mut state = down.lock().unwrap();
                    state.received += bytes.len();
                    passed += bytes.len();
                    state.limit.is_none_or(|limit| passed <= limit)
                });
            }
        });
        Self { url, state }
    }

    /// The requests, and the bytes of their answers, since it was last asked.
    pub fn traffic(&self) -> (usize, usize) {
        let mut state = self.state.lock().unwrap();
        let sent = std::mem::take(&mut state.sent);
        let requests = String::from_utf8_lossy(&sent)
            .matches(" HTTP/1.1\r\n")
            .count();
        (requests, std::mem::take(&mut state.received))
    }

    /// Since [`Self::traffic`] was last asked.
    pub fn was_sent(&self, text: &str) -> bool {
        String::from_utf8_lossy(&self.state.lock().unwrap().sent).contains(text)
    }

    /// Also ends the connections that are open.
    pub fn cut_after(&self, limit: Option<usize>) {
        let mut state = self.state.lock().unwrap();
        state.limit = limit;
        for stream in state.open.drain(..) {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

fn pump(
    mut from: TcpStream,
    mut to: TcpStream,
    mut passes: impl FnMut(&[u8]) -> bool + Send + 'static,
) {
    thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if !passes(&buffer[..length]) || to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    });
}
