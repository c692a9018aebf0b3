//! Model endpoints.

use bytes::Bytes;
use reqwest::{Method, Response, header::CONTENT_TYPE};
use skillyard_api::{ENDPOINT_HEADER, EndpointInfo, EndpointList, EndpointProbe, SetEndpoint};
use skillyard_domain::{ProjectId, RowId};

use crate::{Client, Result, retry::Effect};

/// What an endpoint itself answered, whatever its status.
#[derive(Debug)]
pub struct EndpointAnswer {
    client: Client,
    response: Response,
}

impl Client {
    pub async fn set_endpoint(
        &self,
        project: &ProjectId,
        id: &RowId,
        change: &SetEndpoint,
    ) -> Result<EndpointInfo> {
        let request = self.request(Method::PUT, &route(project, id, &[]));
        self.fetch(request.json(change)).await
    }

    pub async fn endpoints(&self, project: &ProjectId) -> Result<EndpointList> {
        let route = ["projects", project.as_str(), "endpoints"];
        self.fetch(self.request(Method::GET, &route)).await
    }

    pub async fn remove_endpoint(&self, project: &ProjectId, id: &RowId) -> Result<()> {
        let request = self.request(Method::DELETE, &route(project, id, &[]));
        self.send(request).await.map(drop)
    }

    pub async fn probe_endpoint(&self, project: &ProjectId, id: &RowId) -> Result<EndpointProbe> {
        let request = self.request(Method::POST, &route(project, id, &["probe"]));
        self.fetch(request).await
    }

    /// A POST of `json`, or else a GET. A model may be silent for minutes, so the broker alone
    /// keeps the time.
    pub async fn call_endpoint(
        &self,
        project: &ProjectId,
        id: &RowId,
        path_and_query: &str,
        json: Option<Bytes>,
    ) -> Result<EndpointAnswer> {
        let (path, query) = path_and_query.split_once('?').unzip();
        let path = path.unwrap_or(path_and_query).trim_start_matches('/');
        let segments: Vec<_> = path.split('/').collect();
        let mut url = self.address().route(&route(project, id, &segments));
        url.set_query(query);
        let attempt = |headers| {
            let request = match &json {
                Some(body) => (self.at(Method::POST, url.clone()))
                    .header(CONTENT_TYPE, "application/json")
                    .body(body.clone()),
                None => self.at(Method::GET, url.clone()),
            };
            async move {
                let sent = request.headers(headers).send().await;
                sent.map_err(|error| self.transport_error(&error))
            }
        };
        let mut response = self.authenticated(Effect::Change, attempt).await?;
        if !response.headers().contains_key(ENDPOINT_HEADER) {
            response = self.accept(response).await?;
        }
        let client = self.clone();
        Ok(EndpointAnswer { client, response })
    }
}

impl EndpointAnswer {
    pub fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    /// None at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        let chunk = self.response.chunk().await;
        chunk.map_err(|error| self.client.transport_error(&error))
    }
}

fn route<'a>(project: &'a ProjectId, id: &'a RowId, rest: &[&'a str]) -> Vec<&'a str> {
    [
        &["projects", project.as_str(), "endpoints", id.as_str()],
        rest,
    ]
    .concat()
}
