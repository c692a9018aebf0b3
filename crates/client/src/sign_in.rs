//! A tenant's settings for signing in.

use reqwest::Method;
use skillyard_api::{
    BrowserLink, LinkIdentity, LinkedIdentity, NewBrowserLink, RotatedKey, SetSignIn, SignInInfo,
};
use skillyard_domain::UserId;

use crate::{Client, Result};

impl Client {
    pub async fn set_sign_in(&self, settings: &SetSignIn) -> Result<SignInInfo> {
        self.fetch(self.request(Method::PUT, &["sign-in"]).json(settings))
            .await
    }

    pub async fn sign_in_settings(&self) -> Result<SignInInfo> {
        self.fetch(self.request(Method::GET, &["sign-in"])).await
    }

    pub async fn remove_sign_in(&self) -> Result<()> {
        self.send(self.request(Method::DELETE, &["sign-in"]))
            .await
            .map(drop)
    }

    pub async fn link_identity(&self, user: &UserId, subject: String) -> Result<LinkedIdentity> {
        let route = ["sign-in", "identities", user.as_str()];
        self.fetch(
            self.request(Method::PUT, &route)
                .json(&LinkIdentity { subject }),
        )
        .await
    }

    pub async fn browser_link(&self, link: &NewBrowserLink) -> Result<BrowserLink> {
        self.fetch(self.request(Method::POST, &["browser-links"]).json(link))
            .await
    }

    pub async fn rotate_key(&self) -> Result<RotatedKey> {
        self.fetch(self.request(Method::POST, &["keys", "rotate"]))
            .await
    }
}
