//! Users' bytes, served so that no browser runs them.

use actix_web::{
    HttpResponse, HttpResponseBuilder,
    http::header::{
        self, Charset, ContentDisposition, DispositionParam, DispositionType, ExtendedValue,
    },
};

use super::highlight::extension;

pub(crate) const TEXT: &str = "text/plain; charset=utf-8";

/// Only formats that hold nothing but pixels, and so not SVG.
pub(crate) fn image_type(path: &str) -> Option<&'static str> {
    Some(match &*extension(path).to_ascii_lowercase() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        _ => return None,
    })
}

/// The sandbox takes away our origin, should a browser ever disregard the type.
pub(crate) fn inert(kind: &'static str) -> HttpResponseBuilder {
    let mut response = HttpResponse::Ok();
    response
        .content_type(kind)
        .insert_header((header::CACHE_CONTROL, "no-store"))
        .insert_header((
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; sandbox",
        ))
        .insert_header(("cross-origin-resource-policy", "same-origin"));
    response
}

pub(crate) fn download(file_name: &str) -> HttpResponseBuilder {
    let name = DispositionParam::FilenameExt(ExtendedValue {
        charset: Charset::Ext("UTF-8".to_owned()),
        language_tag: None,
        value: file_name.into(),
    });
    let mut response = inert("application/octet-stream");
    response.insert_header(ContentDisposition {
        disposition: DispositionType::Attachment,
        parameters: vec![name],
    });
    response
}
