//! The audit log, the change feed and webhooks.

use bytes::BytesMut;
use reqwest::{Method, Response, header::CONTENT_TYPE};
use skillyard_api::{
    AuditFilter, AuditPage, CreatedWebhook, NewWebhook, Notice, WebhookList, WebhookTest,
    feed_event,
};
use skillyard_domain::Scope;

use crate::{Client, Result};

const AUDIT_PAGE_SIZE: u64 = 1000;
/// Far above any line that a registry sends.
const MAX_LINE_BYTES: usize = 1 << 20;

/// One connection to the change feed.
#[derive(Debug)]
pub struct Feed {
    client: Client,
    response: Response,
    unread: BytesMut,
}

#[derive(Debug)]
pub struct FeedEvent {
    /// Where to resume after this event.
    pub id: String,
    /// The id that was given is from another history, so changes were missed.
    pub is_reset: bool,
    /// None if the event only marks a position.
    pub notice: Option<Notice>,
}

impl Client {
    pub async fn audit(&self, filter: &AuditFilter, offset: u64) -> Result<AuditPage> {
        let paging = [("offset", offset), ("limit", AUDIT_PAGE_SIZE)];
        let request = self.request(Method::GET, &["audit"]);
        let page: AuditPage = self.fetch(request.query(filter).query(&paging)).await?;
        if page.next_offset.is_some_and(|next| next <= offset) {
            return Err(self.not_skillyard("its pages do not advance"));
        }
        Ok(page)
    }

    /// One page of the log, newest first. `offset` is 0, or the `next_offset` of the page before.
    pub async fn audit_backwards(
        &self,
        filter: &AuditFilter,
        offset: u64,
        limit: u64,
    ) -> Result<AuditPage> {
        let request = self.request(Method::GET, &["audit"]).query(filter);
        let request = request.query(&[("offset", offset), ("limit", limit)]);
        self.fetch(request.query(&[("newest_first", true)])).await
    }

    /// The changes after the event with the id `after`, or else from now on.
    pub async fn feed(&self, scope: Option<&Scope>, after: Option<&str>) -> Result<Feed> {
        let request = self.request(Method::GET, &["feed"]);
        let request = request
            .query(&[("scope", scope)])
            .query(&[("after", after)]);
        let response = self.send(request).await?;
        let kind = response.headers().get(CONTENT_TYPE);
        if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
            return Err(self.not_skillyard("not a stream of events"));
        }
        Ok(Feed {
            client: self.clone(),
            response,
            unread: BytesMut::new(),
        })
    }

    pub async fn create_webhook(&self, webhook: &NewWebhook) -> Result<CreatedWebhook> {
        self.fetch(self.request(Method::POST, &["webhooks"]).json(webhook))
            .await
    }

    pub async fn webhooks(&self) -> Result<WebhookList> {
        self.fetch(self.request(Method::GET, &["webhooks"])).await
    }

    pub async fn remove_webhook(&self, id: &str) -> Result<()> {
        self.send(self.request(Method::DELETE, &["webhooks", id]))
            .await
            .map(drop)
    }

    pub async fn test_webhook(&self, id: &str) -> Result<WebhookTest> {
        self.fetch(self.request(Method::POST, &["webhooks", id, "test"]))
            .await
    }
}

impl Feed {
    /// None once the registry has ended the stream. It reads what a registry sends, where each
    /// field is one line, and not every form that server-sent events allow.
    pub async fn next(&mut self) -> Result<Option<FeedEvent>> {
        let [mut id, mut name, mut data] = [const { String::new() }; 3];
        while let Some(line) = self.line().await? {
            match line.split_once(": ") {
                Some(("id", value)) => id = value.to_owned(),
                Some(("event", value)) => name = value.to_owned(),
                Some(("data", value)) => data = value.to_owned(),
                None if line.is_empty() && !id.is_empty() => {
                    let notice = (name == feed_event::CHANGE).then(|| serde_json::from_str(&data));
                    return Ok(Some(FeedEvent {
                        id,
                        is_reset: name == feed_event::RESET,
                        // A newer registry may tell of kinds of change that this client lacks.
                        notice: notice.and_then(Result::ok),
                    }));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    async fn line(&mut self) -> Result<Option<String>> {
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                let line = self.unread.split_to(end + 1);
                return Ok(Some(String::from_utf8_lossy(line.trim_ascii_end()).into()));
            }
            if self.unread.len() > MAX_LINE_BYTES {
                return Err(self.client.not_skillyard("a line of its feed never ends"));
            }
            match self.client.in_time(self.response.chunk()).await? {
                Some(chunk) => self.unread.extend_from_slice(&chunk),
                None => return Ok(None),
            }
        }
    }
}
