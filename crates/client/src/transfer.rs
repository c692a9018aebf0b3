//! Exporting and importing archives.

use std::{path::Path, time::Duration};

use reqwest::Method;
use skillyard_api::{ImportOptions, ImportReport};
use skillyard_domain::Scope;

use crate::{Chunks, Client, Result};

/// The registry checks every version of an archive before it answers.
const IMPORT_SILENCE: Duration = Duration::from_secs(15 * 60);

impl Client {
    /// Of one scope, or of the whole tenant.
    pub async fn export(&self, scope: Option<&Scope>) -> Result<Chunks> {
        let request = self.request(Method::GET, &["export"]);
        self.stream(request.query(&[("scope", scope)])).await
    }

    pub async fn import(&self, archive: &Path, options: &ImportOptions) -> Result<ImportReport> {
        let request = || self.request(Method::POST, &["import"]).query(options);
        self.send_file(request, archive, IMPORT_SILENCE).await
    }
}
