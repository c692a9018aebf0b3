//! The process and its HTTP server.

use std::{
    net::{Ipv4Addr, SocketAddr, TcpListener},
    time::Duration,
};

use actix_web::{
    App, HttpRequest, HttpResponse, HttpServer,
    error::JsonPayloadError,
    middleware::from_fn,
    web::{self, Data, FormConfig, JsonConfig, PathConfig, QueryConfig},
};
use anyhow::Context;
use url::Url;
use utoipa_actix_web::{AppExt, service_config::ServiceConfig};

use crate::{
    ApiError, ApiResult, Platform, Service, Settings, health, keys, metrics,
    openapi::{self, Description},
    request, telemetry,
    whole_api::{WholeApi, path_of_part},
};

/// For every body but those that carry skills.
const DEFAULT_JSON_BYTES: usize = 64 << 10;

/// Longer than load balancers keep an idle connection, so that it is never closed as they use it.
const KEEP_ALIVE: Duration = Duration::from_secs(75);

#[cfg(unix)]
const OPEN_FILES: u64 = 1 << 16;

/// Sets up the process, then runs `main` on the server's runtime.
pub fn run(
    settings: &Settings,
    main: impl Future<Output = anyhow::Result<()>>,
) -> anyhow::Result<()> {
    settings.validate()?;
    // Freed pages that are kept for a while get reused in part, and then stay resident for good.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    #[cfg(unix)]
    allow_many_connections()?;
    skillyard_background::adopt_rayon()?;
    // It fails only if a provider is in place already, which serves as well.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let _export = telemetry::start(&settings.log)?;
    actix_web::rt::System::new().block_on(main)
}

/// systemd and containerd start a program with 1,024 files, and every watcher holds one.
#[cfg(unix)]
fn allow_many_connections() -> std::io::Result<()> {
    use rustix::process::{Resource, getrlimit, setrlimit};
    let mut files = getrlimit(Resource::Nofile);
    let wanted = files
        .maximum
        .map_or(OPEN_FILES, |most| most.min(OPEN_FILES));
    files.current = files.current.map(|current| current.max(wanted));
    Ok(setrlimit(Resource::Nofile, files)?)
}

/// The server's sockets. They are bound first, so that a taken port fails before anything is created.
pub struct Listener {
    socket: TcpListener,
    metrics_socket: Option<TcpListener>,
    /// None if it serves them all.
    service: Option<Service>,
    /// Where a program on this machine reaches it.
    pub local_url: Url,
}

impl Listener {
    pub fn bind(settings: &Settings, service: Option<Service>) -> anyhow::Result<Self> {
        keys::require_fit(settings, service)?;
        let bind = |address: &str, flag: &str| {
            TcpListener::bind(address).with_context(|| {
                format!("cannot listen on {address}; choose another address with {flag}")
            })
        };
        let socket = bind(&settings.listen, "--listen")?;
        let metrics = settings.metrics_listen.as_ref();
        let metrics = metrics.map(|address| bind(address, "--metrics-listen"));
        let mut address = socket.local_addr()?;
        if address.ip().is_unspecified() {
            address = SocketAddr::new(Ipv4Addr::LOCALHOST.into(), address.port());
        }
        Ok(Self {
            socket,
            metrics_socket: metrics.transpose()?,
            service,
            local_url: format!("http://{address}").parse()?,
        })
    }

    /// Serves until a signal stops it.
    pub async fn serve(
        self,
        platform: Data<Platform>,
        routes: impl Fn(&mut ServiceConfig) + Clone + Send + 'static,
    ) -> anyhow::Result<()> {
        let (service, shows_metrics) = (self.service, self.metrics_socket.is_none());
        let with_others = service.filter(|_| platform.internal_url != self.local_url);
        let whole_api = with_others.map(|own| WholeApi::new(own, &platform.internal_url));
        let (whole_api, shared) = (Data::new(whole_api.transpose()?), Data::clone(&platform));
        let app = move || {
            let mut app = App::new()
                .into_utoipa_app()
                .configure(&routes)
                .service(health::healthz)
                .service(health::readyz)
                .service(openapi::describe_api);
            if shows_metrics {
                app = app.service(metrics::show_metrics);
            }
            let (mut app, described) = app.split_for_parts();
            if let Some(service) = service {
                app = app.route(
                    &path_of_part(service),
                    web::get().to(openapi::describe_part),
                );
            }
            app.app_data(Data::clone(&shared))
                .app_data(Data::new(Description::of(described)))
                .app_data(Data::clone(&whole_api))
                .app_data(json_limit(DEFAULT_JSON_BYTES))
                .app_data(FormConfig::default().error_handler(|cause, _| bad_request(cause)))
                .app_data(PathConfig::default().error_handler(|cause, _| bad_request(cause)))
                .app_data(QueryConfig::default().error_handler(|cause, _| bad_request(cause)))
                .default_service(web::to(no_route))
                .wrap(from_fn(request::around))
        };
        if let Some(socket) = self.metrics_socket {
            let server = HttpServer::new(|| App::new().service(metrics::show_metrics));
            tokio::spawn(server.workers(1).disable_signals().listen(socket)?.run());
        }
        let server = HttpServer::new(app)
            .tcp_nodelay(true)
            .keep_alive(KEEP_ALIVE)
            .disable_signals()
            .shutdown_timeout(platform.admission.timeout_seconds)
            .listen(self.socket)?
            .run();
        let stopped = platform.admission.stop_on_signal(server.handle())?;
        tracing::info!(url = %self.local_url, "listening");
        tokio::select! {
            ended = server => Ok(ended?),
            () = stopped => Ok(()),
        }
    }
}

/// Reads bodies of up to `bytes` as JSON, whatever type they are sent as.
pub fn json_limit(bytes: usize) -> JsonConfig {
    let config = JsonConfig::default()
        .limit(bytes)
        .content_type_required(false);
    config.error_handler(move |cause, _| match cause {
        JsonPayloadError::Overflow { .. } | JsonPayloadError::OverflowKnownLength { .. } => {
            ApiError::too_large(format_args!("the body is over the limit of {bytes} bytes")).into()
        }
        JsonPayloadError::Deserialize(cause) => {
            bad_request(format_args!("the body is not valid: {cause}"))
        }
        other => bad_request(other),
    })
}

fn bad_request(cause: impl std::fmt::Display) -> actix_web::Error {
    ApiError::bad_request(cause).into()
}

async fn no_route(request: HttpRequest) -> ApiResult<HttpResponse> {
    Err(ApiError::no_such(
        "route",
        format_args!(
            "{} {}",
            request.method(),
            crate::token::redacted_path(request.path())
        ),
    ))
}
