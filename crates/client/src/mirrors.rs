//! Mirrors.

use reqwest::Method;
use skillyard_api::{MirrorInfo, MirrorList, SetMirror};
use skillyard_domain::MirrorId;

use crate::{Client, Result};

impl Client {
    pub async fn set_mirror(&self, id: &MirrorId, mirror: &SetMirror) -> Result<MirrorInfo> {
        let request = self.request(Method::PUT, &["mirrors", id.as_str()]);
        self.fetch(request.json(mirror)).await
    }

    pub async fn mirrors(&self) -> Result<MirrorList> {
        self.fetch(self.request(Method::GET, &["mirrors"])).await
    }

    pub async fn mirror(&self, id: &MirrorId) -> Result<MirrorInfo> {
        let request = self.request(Method::GET, &["mirrors", id.as_str()]);
        self.fetch(request).await
    }

    /// Asks for a sync, and does not wait for it.
    pub async fn sync_mirror(&self, id: &MirrorId) -> Result<MirrorInfo> {
        let request = self.request(Method::POST, &["mirrors", id.as_str(), "sync"]);
        self.fetch(request).await
    }

    pub async fn remove_mirror(&self, id: &MirrorId) -> Result<()> {
        let request = self.request(Method::DELETE, &["mirrors", id.as_str()]);
        self.send(request).await.map(drop)
    }
}
