//! A small web server on loopback, which remembers what it was asked.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

#[derive(Debug, Clone)]
pub struct Asked {
    pub method: String,
    /// The path and the query.
    pub target: String,
    /// By their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

#[derive(Clone)]
pub struct Page {
    pub status: u16,
    /// Whole lines.
    pub headers: Vec<String>,
    pub body: Vec<u8>,
}

impl Page {
    pub fn of(body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            headers: Vec::new(),
            body: body.into(),
        }
    }

    pub fn status(status: u16, header: &str) -> Self {
        Self {
            status,
            headers: vec![header.to_owned()],
            body: Vec::new(),
        }
    }
}

#[derive(Default)]
struct State {
    pages: HashMap<String, Page>,
    asked: Vec<Asked>,
}

pub struct Site {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Site {
    pub fn start() -> Self {
        Self::answering(|_| Page::status(404, "Content-Type: text/plain"))
    }

    /// `otherwise` answers for the targets that have no page.
    pub fn answering(otherwise: impl Fn(&Asked) -> Page + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(asked) = read(&stream) else { continue };
                let mut state = shared.lock().unwrap();
                let page = state.pages.get(&asked.target).cloned();
                let page = page.unwrap_or_else(|| otherwise(&asked));
                state.asked.push(asked);
                drop(state);
                // A client may hang up on what is too large.
                let _ = write(&mut stream, &page);
            }
        });
        Self { url, state }
    }

    pub fn put(&self, target: &str, page: Page) {
        let pages = &mut self.state.lock().unwrap().pages;
        pages.insert(target.to_owned(), page);
    }

    /// Since the last call.
    pub fn asked(&self) -> Vec<Asked> {
        std::mem::take(&mut self.state.lock().unwrap().asked)
    }
}

fn read(stream: &TcpStream) -> io::Result<Asked> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let (first, rest) = head.split_first().ok_or(io::ErrorKind::UnexpectedEof)?;
    let pairs = rest.iter().filter_map(|line| line.split_once(": "));
    let pairs = pairs.map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: HashMap<_, _> = pairs.collect();
    let length = headers.get("content-length");
    let mut body = vec![0; length.map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let words: Vec<_> = first.split(' ').collect();
    Ok(Asked {
        method: words[0].to_owned(),
        target: words[1].to_owned(),
        headers,
        body,
    })
}

fn write(stream: &mut TcpStream, page: &Page) -> io::Result<()> {
    let mut head = vec![format!("HTTP/1.1 {} Status", page.status)];
    head.extend(page.headers.iter().cloned());
    head.push(format!("Content-Length: {}", page.body.len()));
    stream.write_all((head.join("\r\n") + "\r\nConnection: close\r\n\r\n").as_bytes())?;
    stream.write_all(&page.body)
}
