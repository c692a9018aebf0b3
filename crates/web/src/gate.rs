//! What happens around every page: a session is required, a change must come from one of our own
//! forms, and an error becomes a page.

use std::rc::Rc;

use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    body::BoxBody,
    dev::{ServiceRequest, ServiceResponse},
    http::{StatusCode, header},
    middleware::Next,
    web::{Data, Payload},
};
use serde::Deserialize;
use skillyard_page::{Session, root};
use skillyard_platform::{ApiError, Platform};

use crate::{
    error::{Result, invalid},
    fields, frame, paths,
    visit::{Pool, Visit},
};

/// Our scripts send the session's token in this header. They get errors as JSON, and are told of a
/// redirect without following it.
const SCRIPT_HEADER: &str = "x-csrf";
const MAX_FORM_BYTES: usize = 1 << 20;

pub(crate) async fn gate(
    platform: Data<Platform>,
    pool: Data<Pool>,
    mut request: ServiceRequest,
    next: Next<BoxBody>,
) -> actix_web::Result<ServiceResponse> {
    let is_script = request.headers().contains_key(SCRIPT_HEADER);
    let (visit, mut response) = match admit(&platform, &pool, &mut request).await {
        Ok(Some(visit)) => {
            let visit = Rc::new(visit);
            request.extensions_mut().insert(Rc::clone(&visit));
            let response = match visit.require_project_of(request.request()) {
                Ok(()) => next.call(request).await?,
                Err(error) => request.error_response(error),
            };
            (Some(visit), response)
        }
        Ok(None) if is_script => {
            let message = "your session has ended; sign in again in another tab, then retry here";
            (None, request.error_response(ApiError::forbidden(message)))
        }
        Ok(None) => {
            let response = to_sign_in(&platform, request.request());
            (None, request.into_response(response))
        }
        Err(error) => (None, request.error_response(error)),
    };
    let (status, error) = (response.status(), response.response().error());
    if is_script && status == StatusCode::SEE_OTHER {
        *response.response_mut().status_mut() = StatusCode::OK;
    } else if let Some(error) = error.filter(|_| !is_script) {
        let page = frame::failure(root(&platform), visit.as_deref(), status, error)?;
        return Ok(response.into_response(page));
    }
    Ok(response)
}

async fn admit(
    platform: &Data<Platform>,
    pool: &Pool,
    request: &mut ServiceRequest,
) -> Result<Option<Visit>> {
    #[derive(Deserialize)]
    struct Signed {
        #[serde(default)]
        csrf: String,
    }
    let Some(mut session) = Session::of(platform, request.request()).await? else {
        return Ok(None);
    };
    let mut form = String::new();
    if !request.method().is_safe() {
        let csrf = request.headers().get(SCRIPT_HEADER);
        let csrf = csrf.map(|value| value.to_str().unwrap_or_default().to_owned());
        if request.content_type() == "application/x-www-form-urlencoded" {
            form = read_form(request).await?;
        }
        let csrf = csrf.map_or_else(|| fields::parse(&form).map(|it: Signed| it.csrf), Ok)?;
        session = Session::submitting(Some(session), platform, &csrf)?;
    }
    Visit::new(platform, pool, session, request.request(), form).map(Some)
}

async fn read_form(request: &mut ServiceRequest) -> Result<String> {
    let payload = request.extract::<Payload>().await.map_err(invalid)?;
    let body = fields::receive(payload, MAX_FORM_BYTES).await?;
    String::from_utf8(body.into()).map_err(invalid)
}

fn to_sign_in(platform: &Platform, request: &HttpRequest) -> HttpResponse {
    let here = request
        .uri()
        .path_and_query()
        .filter(|_| request.method().is_safe());
    let query = paths::query([("to", here.map(ToString::to_string))]);
    frame::private(StatusCode::SEE_OTHER)
        .insert_header((
            header::LOCATION,
            format!("{}/auth/sign-in{query}", root(platform)),
        ))
        .finish()
}
