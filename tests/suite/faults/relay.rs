//! A network that fails on demand: a TCP relay in front of one of the test's own servers.

use std::{
    io,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use reqwest::Url;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    runtime::Runtime,
    sync::watch,
};

/// Postgres's message for it, as sqlx sends it.
const COMMIT: &[u8] = b"Q\0\0\0\x0bCOMMIT\0";

pub struct Relay {
    /// The server's URL, with the relay's port.
    pub url: String,
    network: watch::Sender<Network>,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

/// What befalls a COMMIT.
#[derive(Debug, Clone, Copy)]
pub enum Trap {
    /// It happens, and the connection is cut before the answer.
    LoseAnswer,
    /// The connection goes silent just before it, so its transaction stays open.
    Swallow,
}

/// Connections are numbered from 0.
#[derive(Default, Clone, Copy)]
struct Network {
    cut_below: usize,
    silent_below: usize,
    is_stalled: bool,
}

#[derive(Default)]
struct Shared {
    accepted: AtomicUsize,
    trap: Mutex<Option<Trap>>,
}

impl Relay {
    pub fn to(url: &str) -> Self {
        let mut url: Url = url.parse().unwrap();
        assert_eq!(url.host_str(), Some("127.0.0.1"));
        let port = url.port().unwrap();
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port()))
            .unwrap();
        let (network, watched) = watch::channel(Network::default());
        let shared = Arc::<Shared>::default();
        runtime.spawn(accept(listener, port, watched, Arc::clone(&shared)));
        Self {
            url: url.as_str().trim_end_matches('/').to_owned(),
            network,
            shared,
            _runtime: runtime,
        }
    }

    /// Closes every connection, and each new one until [`Self::mend`].
    pub fn cut(&self) {
        self.network.send_modify(|it| it.cut_below = usize::MAX);
    }

    /// Holds all bytes until [`Self::mend`] delivers them.
    pub fn stall(&self) {
        self.network.send_modify(|it| it.is_stalled = true);
    }

    /// Today's connections never carry another byte, nor tell one end that the other has closed.
    /// New ones work, as after a failover.
    pub fn silence(&self) {
        let accepted = self.shared.accepted.load(Ordering::SeqCst);
        self.network.send_modify(|it| it.silent_below = accepted);
    }

    pub fn mend(&self) {
        let accepted = self.shared.accepted.load(Ordering::SeqCst);
        self.network.send_modify(|it| {
            it.cut_below = it.cut_below.min(accepted);
            it.is_stalled = false;
        });
    }

    /// Closes what [`Self::silence`] left open, as the server's keepalive would in the end.
    pub fn reap(&self) {
        (self.network).send_modify(|it| it.cut_below = it.cut_below.max(it.silent_below));
    }

    /// For the next COMMIT.
    pub fn set(&self, trap: Trap) {
        *self.shared.trap.lock().unwrap() = Some(trap);
    }

    pub fn has_sprung(&self) -> bool {
        self.shared.trap.lock().unwrap().is_none()
    }
}

async fn accept(
    listener: TcpListener,
    port: u16,
    network: watch::Receiver<Network>,
    shared: Arc<Shared>,
) {
    while let Ok((client, _)) = listener.accept().await {
        let number = shared.accepted.fetch_add(1, Ordering::SeqCst);
        let (network, shared) = (network.clone(), Arc::clone(&shared));
        tokio::spawn(async move {
            let mut watched = network.clone();
            tokio::select! {
                biased;
                _ = watched.wait_for(|it| number < it.cut_below) => {}
                _ = carry(client, port, number, network, &shared) => {}
            }
        });
    }
}

/// Returns when either end closes, which closes the other.
async fn carry(
    mut client: TcpStream,
    port: u16,
    number: usize,
    mut network: watch::Receiver<Network>,
    shared: &Shared,
) -> io::Result<()> {
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let is_open = |it: &Network| !it.is_stalled && number >= it.silent_below;
    let (mut asked, mut answered) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    loop {
        let (read, is_request) = tokio::select! {
            read = from_client.read(&mut asked) => (read, true),
            read = from_server.read(&mut answered) => (read, false),
        };
        network.wait_for(is_open).await.map_err(io::Error::other)?;
        let length = read?;
        if length == 0 {
            return Ok(());
        }
        if !is_request {
            to_client.write_all(&answered[..length]).await?;
            continue;
        }
        let request = &asked[..length];
        let trap = (shared.trap.lock().unwrap()).take_if(|_| request.ends_with(COMMIT));
        if matches!(trap, Some(Trap::Swallow)) {
            return std::future::pending().await;
        }
        to_server.write_all(request).await?;
        if trap.is_some() {
            return from_server.read(&mut answered).await.map(drop);
        }
    }
}
