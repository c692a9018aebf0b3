//! The API description: gathered from the handlers, then given what they all have in common.

mod amend;

use actix_web::{
    HttpResponse, get,
    http::header::ContentType,
    web::{Bytes, Data},
};
use skillyard_api::Problem;
use utoipa::{
    OpenApi as _, PartialSchema,
    openapi::{
        OpenApi, RefOr, Required,
        path::{Operation, ParameterBuilder, ParameterIn},
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use crate::{ApiResult, whole_api::WholeApi};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(title = "Skillyard", description = "A registry for AI agents' skills"),
    components(schemas(Problem)),
    security(("token" = []))
)]
struct Base;

pub(crate) struct Description(Bytes);

impl Description {
    pub fn of(routes: OpenApi) -> Self {
        let mut api = Base::openapi().merge_from(routes);
        api.info.license = None;
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        api.components
            .get_or_insert_default()
            .add_security_scheme("token", bearer);
        for (path, item) in &mut api.paths.paths {
            let methods = [
                &mut item.get,
                &mut item.put,
                &mut item.post,
                &mut item.patch,
                &mut item.delete,
            ];
            for operation in methods.into_iter().flatten() {
                complete(operation, path);
            }
        }
        let mut api = serde_json::to_value(api).expect("an API description has only string keys");
        amend::amend(&mut api);
        Self(api.to_string().into())
    }
}

fn complete(operation: &mut Operation, path: &str) {
    // The same handlers serve every scope, so their ids need the scope to be unique.
    let scope = match path
        .trim_start_matches("/api/v1/")
        .split('/')
        .collect::<Vec<_>>()[..]
    {
        ["skills", ..] => Some("personal"),
        ["projects", _, "skills", ..] => Some("project"),
        ["agents", _, "skills", ..] => Some("agent"),
        ["mirrors", _, "skills", ..] => Some("mirror"),
        ["", "clawhub", scope, ..] => Some(scope),
        [scope @ ("org" | "builtin"), "skills", ..] => Some(scope),
        _ => None,
    };
    if let (Some(id), Some(scope)) = (&mut operation.operation_id, scope) {
        *id = format!("{scope}_{id}");
    }

    // A handler need not declare the plain parts of its path, such as the project.
    let parameters = operation.parameters.get_or_insert_default();
    let names = path
        .split('/')
        .filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    for name in names {
        if !parameters
            .iter()
            .any(|known| matches!(known, RefOr::T(known) if known.name == name))
        {
            let parameter = ParameterBuilder::new()
                .name(name)
                .parameter_in(ParameterIn::Path)
                .required(Required::True)
                .schema(Some(String::schema()));
            parameters.push(RefOr::T(parameter.build()));
        }
    }
}

/// This document.
#[utoipa::path(tag = "server", security(()), responses((status = 200, description = "OpenAPI")))]
#[get("/api/v1/openapi.json")]
pub(crate) async fn describe_api(
    own: Data<Description>,
    whole: Data<Option<WholeApi>>,
) -> ApiResult<HttpResponse> {
    Ok(document(match whole.get_ref() {
        Some(whole) => whole.around(&own.0).await?,
        None => own.0.clone(),
    }))
}

pub(crate) async fn describe_part(own: Data<Description>) -> HttpResponse {
    document(own.0.clone())
}

fn document(json: Bytes) -> HttpResponse {
    HttpResponse::Ok()
        .content_type(ContentType::json())
        .body(json)
}
