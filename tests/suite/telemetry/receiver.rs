//! An OTLP/HTTP receiver, which decodes with the protocol's own definitions.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use opentelemetry_proto::tonic::{
    collector::{metrics::v1::ExportMetricsServiceRequest, trace::v1::ExportTraceServiceRequest},
    common::v1::{KeyValue, any_value::Value},
    metrics::v1::Metric,
    trace::v1,
};
use prost::Message;

use crate::support::Home;

pub struct Receiver {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone)]
pub struct Request {
    /// In lower case.
    pub head: String,
    pub body: Vec<u8>,
}

#[derive(Debug)]
pub struct Span {
    pub service: String,
    pub sent: v1::Span,
}

impl Receiver {
    pub fn start() -> Self {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let receiver = Self {
            url: format!("http://{}", socket.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = Arc::clone(&receiver.requests);
        std::thread::spawn(move || {
            for mut stream in socket.incoming().flatten() {
                requests.lock().unwrap().extend(read(&stream));
                _ = stream.write_all(
                    b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 0\r\n\r\n",
                );
            }
        });
        receiver
    }

    /// `home`, with its programs sending here without delay.
    pub fn watching(&self, home: Home) -> Home {
        home.with_env("OTEL_EXPORTER_OTLP_ENDPOINT", &self.url)
            .with_env("OTEL_BSP_SCHEDULE_DELAY", "50")
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    fn decoded<T: Message + Default>(&self, path: &str) -> impl Iterator<Item = T> + use<T> {
        let start = format!("post {path} ");
        let requests = self.requests().into_iter();
        let requests = requests.filter(move |request| request.head.starts_with(&start));
        requests.map(|request| T::decode(&*request.body).unwrap())
    }

    pub fn spans(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        let exports = self.decoded::<ExportTraceServiceRequest>("/v1/traces");
        for batch in exports.flat_map(|export| export.resource_spans) {
            let service = text(&batch.resource.unwrap().attributes, "service.name");
            let sent = batch.scope_spans.into_iter().flat_map(|scope| scope.spans);
            spans.extend(sent.map(|sent| Span {
                service: service.to_owned(),
                sent,
            }));
        }
        spans
    }

    /// Oldest first.
    pub fn metrics(&self) -> Vec<Metric> {
        let exports = self.decoded::<ExportMetricsServiceRequest>("/v1/metrics");
        let batches = exports.flat_map(|export| export.resource_metrics);
        let scopes = batches.flat_map(|batch| batch.scope_metrics);
        scopes.flat_map(|scope| scope.metrics).collect()
    }

    /// A span that is there with all that is above it, given their names from the top down.
    pub fn find(&self, names: &[&str]) -> Option<Span> {
        let mut spans = self.spans();
        let parent = |child: &Span| {
            let key = (&child.sent.trace_id, &child.sent.parent_span_id);
            (spans.iter()).find(|it| (&it.sent.trace_id, &it.sent.span_id) == key)
        };
        let found = spans.iter().position(|span| {
            let upwards = std::iter::successors(Some(span), |span| parent(span));
            (upwards.map(|span| &span.sent.name)).eq(names.iter().rev())
        });
        Some(spans.swap_remove(found?))
    }

    #[track_caller]
    pub fn awaited(&self, names: &[&str]) -> Span {
        let mut looks = (0..600).map(|_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            self.find(names)
        });
        looks.find_map(|found| found).unwrap_or_else(|| {
            let seen: Vec<_> = self.spans().into_iter().map(|it| it.sent.name).collect();
            panic!("no {names:?} among {seen:?}")
        })
    }
}

/// Empty if there is no such attribute.
pub fn text(attributes: &[KeyValue], key: &str) -> String {
    let found = attributes.iter().find(|attribute| attribute.key == key);
    match found.and_then(|attribute| attribute.value.clone()?.value) {
        Some(Value::StringValue(text)) => text,
        Some(Value::IntValue(number)) => number.to_string(),
        _ => String::new(),
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).ok()? > 2 {}
    let head = head.to_lowercase();
    let length = (head.lines()).find_map(|line| line.strip_prefix("content-length: "))?;
    let mut body = vec![0; length.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    Some(Request { head, body })
}
