//! Exporting and importing archives.

use std::{path::Path, time::Duration};

use bytes::Bytes;
use reqwest::{Method, Response};
use skillyard_api::{ImportOptions, ImportReport};
use skillyard_domain::Scope;

use crate::{Client, Result};

/// The registry checks every version of an archive before it answers.
const IMPORT_SILENCE: Duration = Duration::from_secs(15 * 60);

/// An archive on its way from the registry.
#[derive(Debug)]
pub struct Export {
    client: Client,
    response: Response,
}

impl Export {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        self.client.in_time(self.response.chunk()).await
    }
}

impl Client {
    /// Of one scope, or of the whole tenant.
    pub async fn export(&self, scope: Option<&Scope>) -> Result<Export> {
        let request = self.request(Method::GET, &["export"]);
        Ok(Export {
            response: self.send(request.query(&[("scope", scope)])).await?,
            client: self.clone(),
        })
    }

    pub async fn import(&self, archive: &Path, options: &ImportOptions) -> Result<ImportReport> {
        let request = || self.request(Method::POST, &["import"]).query(options);
        self.send_file(request, archive, IMPORT_SILENCE).await
    }
}
