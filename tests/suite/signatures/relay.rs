//! A loopback relay that can change a bundle, or the server behind one address.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::Value;

use crate::support::{Api, Response};

/// A bundle's list, and the bytes that follow it.
pub type Bundle = (Value, Vec<u8>);
type Edit = Box<dyn Fn(&mut Bundle) + Send>;

pub struct Relay {
    pub api: Api,
    state: Arc<Mutex<State>>,
}

struct State {
    upstream: Api,
    edit: Edit,
    last: Bundle,
}

impl Relay {
    pub fn to(upstream: &Api) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = upstream.at(&format!("http://{}", listener.local_addr().unwrap()));
        let state = Arc::new(Mutex::new(State {
            upstream: upstream.at(&upstream.url),
            edit: Box::new(|_| ()),
            last: Bundle::default(),
        }));
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                answer(&client, &mut shared.lock().unwrap());
            }
        });
        Self { api, state }
    }

    pub fn edit(&self, edit: impl Fn(&mut Bundle) + Send + 'static) {
        self.state.lock().unwrap().edit = Box::new(edit);
    }

    pub fn switch_to(&self, upstream: &Api) {
        self.state.lock().unwrap().upstream = upstream.at(&upstream.url);
    }

    /// As the server sent it.
    pub fn last(&self) -> Bundle {
        self.state.lock().unwrap().last.clone()
    }
}

fn answer(mut client: &TcpStream, state: &mut State) -> Option<()> {
    let mut reader = BufReader::new(client);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|it| it.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let mut words = head.first()?.split(' ');
    let (method, path) = (words.next()?.parse().ok()?, words.next()?);
    let request = state.upstream.request(method, path).body(body);
    let response = Response::try_of(request.header("content-type", "application/json")).ok()?;
    let (mut bytes, mut kind) = (response.body.to_vec(), "application/json");
    if let Ok(plain) = zstd::decode_all(&bytes[..])
        && let Some((length, rest)) = plain.split_first_chunk()
    {
        let (list, rest) = rest.split_at(u32::from_be_bytes(*length) as usize);
        state.last = (serde_json::from_slice(list).unwrap(), rest.to_vec());
        let mut bundle = state.last.clone();
        (state.edit)(&mut bundle);
        let list = bundle.0.to_string().into_bytes();
        let plain = [&(list.len() as u32).to_be_bytes()[..], &list, &bundle.1].concat();
        bytes = zstd::encode_all(&plain[..], 1).unwrap();
        kind = "application/vnd.skillyard.stream.v1+zstd";
    }
    let (status, length) = (response.status, bytes.len());
    let head = format!(
        "HTTP/1.1 {status} -\r\ncontent-type: {kind}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n"
    );
    client.write_all(&[head.as_bytes(), &bytes].concat()).ok()
}
