//! The web catalog: over HTTP, and in a real browser.

mod browser;
mod catalog;
mod editing;
mod review;
mod rights;
mod safety;
mod sign_in;

use reqwest::{
    blocking::{Client, RequestBuilder},
    header::{COOKIE, SET_COOKIE},
    redirect::Policy,
};
use serde_json::{Value, json};

use crate::{
    sign_in::fixture::{between, csrf},
    support::{Api, Response},
};

const SKILLS: &str = "/projects/lab/skills";

/// A browser with no scripts, which follows no redirect.
struct Tab {
    url: String,
    cookies: String,
    client: Client,
}

fn link_for(api: &Api) -> String {
    let link = api.post("/api/v1/browser-links", json!({})).expect(201);
    link["url"].as_str().unwrap().to_owned()
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers[name].to_str().unwrap()
}

/// The cookies that a response sets, as a request sends them.
fn cookies_of(response: &Response) -> String {
    let all = response.headers.get_all(SET_COOKIE).iter();
    let pairs = all.map(|cookie| cookie.to_str().unwrap().split(';').next().unwrap());
    pairs.collect::<Vec<_>>().join("; ")
}

#[track_caller]
fn assert_has(page: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(page.contains(piece), "no `{piece}` in:\n{page}");
    }
}

#[track_caller]
fn assert_lacks(page: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(!page.contains(piece), "`{piece}` is in:\n{page}");
    }
}

impl Tab {
    fn signed_out(api: &Api) -> Self {
        let client = Client::builder().no_proxy().redirect(Policy::none());
        Self {
            url: api.url.clone(),
            cookies: String::new(),
            client: client.build().unwrap(),
        }
    }

    fn of(api: &Api) -> Self {
        let mut tab = Self::signed_out(api);
        let entered = tab.enter(&link_for(api));
        entered.expect(303);
        tab.cookies = cookies_of(&entered);
        tab
    }

    /// At this tab's server, whatever address the link has.
    fn enter(&self, link: &str) -> Response {
        self.get(&link[link.find("/auth/").unwrap()..])
    }

    fn send(&self, request: RequestBuilder) -> Response {
        Response::of(request.header(COOKIE, &self.cookies))
    }

    fn get(&self, path: &str) -> Response {
        self.send(self.client.get(format!("{}{path}", self.url)))
    }

    /// The content of a page that must be there.
    #[track_caller]
    fn page(&self, path: &str) -> String {
        let page = self.get(path);
        page.expect(200);
        between(&page.text(), "<main", "</main>").to_owned()
    }

    fn csrf(&self) -> String {
        csrf(&self.get("/settings/tokens").text()).to_owned()
    }

    fn post(&self, path: &str, form: &[(&str, &str)]) -> Response {
        self.send(self.client.post(format!("{}{path}", self.url)).form(form))
    }

    /// As a form of its own session.
    fn submit(&self, path: &str, form: &[(&str, &str)]) -> Response {
        self.post(path, &[form, &[("csrf", &self.csrf())]].concat())
    }

    /// As the editor's script.
    fn call(&self, route: &str, body: &Value) -> Response {
        let request = self.client.post(format!("{}/editor/{route}", self.url));
        self.send(request.header("x-csrf", self.csrf()).json(body))
    }
}
