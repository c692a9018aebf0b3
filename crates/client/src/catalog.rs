//! Browsing.

use reqwest::Method;
use skillyard_api::{CatalogFilter, CatalogPage, Checks, Uses, Viewpoint};
use skillyard_domain::{ItemName, Scope, VersionRef};

use crate::{Client, Result};

impl Client {
    pub async fn catalog(
        &self,
        from: &Viewpoint,
        filter: &CatalogFilter,
        offset: u64,
        limit: u64,
    ) -> Result<CatalogPage> {
        let request = self.in_view(from, &["catalog"]).query(filter);
        self.fetch(request.query(&[("offset", offset), ("limit", limit)]))
            .await
    }

    pub async fn checks(
        &self,
        scope: &Scope,
        name: &ItemName,
        version: &VersionRef,
    ) -> Result<Checks> {
        let request = self.about(Method::GET, scope, name, &["checks"]);
        self.fetch(request.query(&[("version", version)])).await
    }

    pub async fn uses(&self, scope: &Scope, name: &ItemName) -> Result<Uses> {
        self.fetch(self.about(Method::GET, scope, name, &["uses"]))
            .await
    }
}
