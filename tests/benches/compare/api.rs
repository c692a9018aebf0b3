//! The HTTP API, as one user.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::SET_COOKIE;
use serde_json::{Value, json};

/// The first search of a very large tenant takes a while.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: String,
    http: Client,
}

impl Api {
    pub fn new(url: String, token: String) -> Result<Self> {
        let http = Client::builder().no_proxy().timeout(PATIENCE);
        let http = http.redirect(reqwest::redirect::Policy::none()).build()?;
        Ok(Self { url, token, http })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth(&self.token)
    }

    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    /// Reads the whole answer and parses none of it, which this unoptimized program does slowly.
    pub fn fetch(&self, path: &str) -> Result<()> {
        drain(self.request(Method::GET, path))
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        Ok(send(self.request(Method::GET, path))?.json()?)
    }

    pub fn post(&self, path: &str, body: Value) -> Result<Value> {
        Ok(send(self.request(Method::POST, path).json(&body))?.json()?)
    }

    pub fn put(&self, path: &str, body: Value) -> Result<Value> {
        Ok(send(self.request(Method::PUT, path).json(&body))?.json()?)
    }

    pub fn create_project(&self) -> Result<()> {
        self.post("/api/v1/projects", json!({ "id": "lab" }))
            .map(drop)
    }

    /// A new user with that role in the project.
    pub fn add_user(&self, id: &str, role: &str) -> Result<Self> {
        let made = self.post("/api/v1/users", json!({ "id": id }))?;
        let membership = format!("/api/v1/projects/lab/members/{id}");
        self.put(&membership, json!({ "role": role }))?;
        self.with_token_in(&made)
    }

    /// The administrator of a new tenant, which has the project too.
    pub fn add_tenant(&self, id: &str) -> Result<Self> {
        let made = self.post("/api/v1/tenants", json!({ "id": id, "admin": "admin" }))?;
        let admin = self.with_token_in(&made)?;
        admin.create_project()?;
        Ok(admin)
    }

    /// The cookie of a new browser session.
    pub fn sign_in(&self) -> Result<String> {
        let link = self.post("/api/v1/browser-links", json!({}))?;
        let entered = self.http.get(text(&link, "url")?).send()?;
        let cookie = entered.headers().get(SET_COOKIE).context("no cookie")?;
        Ok(cookie.to_str()?.split(';').take(1).collect())
    }

    fn with_token_in(&self, answer: &Value) -> Result<Self> {
        Ok(Self {
            token: text(answer, "token")?.to_owned(),
            ..self.clone()
        })
    }
}

pub fn send(request: RequestBuilder) -> Result<Response> {
    let answer = request.send()?;
    let (url, status) = (answer.url().clone(), answer.status());
    ensure!(status.is_success(), "{url}: {status} {}", answer.text()?);
    Ok(answer)
}

pub fn drain(request: RequestBuilder) -> Result<()> {
    Ok(send(request)?.bytes().map(drop)?)
}

pub fn text<'a>(answer: &'a Value, field: &str) -> Result<&'a str> {
    let found = answer[field].as_str();
    found.with_context(|| format!("no `{field}` in {answer}"))
}
