//! Read-only links.

use reqwest::Method;
use skillyard_api::{CreatedLink, LinkList, NewLink};

use crate::{Client, Result, http::pages};

pages!(LinkList => links);

impl Client {
    pub async fn create_link(&self, link: &NewLink) -> Result<CreatedLink> {
        self.fetch(self.request(Method::POST, &["links"]).json(link))
            .await
    }

    pub async fn links(&self) -> Result<LinkList> {
        self.fetch_all(|| self.request(Method::GET, &["links"]))
            .await
    }

    pub async fn revoke_link(&self, id: &str) -> Result<()> {
        self.send(self.request(Method::DELETE, &["links", id]))
            .await
            .map(drop)
    }
}
