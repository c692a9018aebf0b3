//! The key that signs a tenant's activations.

use reqwest::Method;
use skillyard_api::TenantKeys;

use crate::{Client, Result};

impl Client {
    pub async fn signing_keys(&self) -> Result<TenantKeys> {
        self.fetch(self.request(Method::GET, &["signing-key"]))
            .await
    }

    pub async fn rotate_signing_key(&self) -> Result<TenantKeys> {
        self.fetch(self.request(Method::POST, &["signing-key", "rotate"]))
            .await
    }
}
