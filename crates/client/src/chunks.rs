//! An answer of any size, read as it arrives.

use bytes::Bytes;
use reqwest::{RequestBuilder, Response};

use crate::{Client, Result};

/// An archive, or a job's log or output, on its way from the server.
#[derive(Debug)]
pub struct Chunks {
    client: Client,
    response: Response,
}

impl Chunks {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        self.client.in_time(self.response.chunk()).await
    }
}

impl Client {
    pub(crate) async fn stream(&self, request: RequestBuilder) -> Result<Chunks> {
        Ok(Chunks {
            response: self.send(request).await?,
            client: self.clone(),
        })
    }
}
