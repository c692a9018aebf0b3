//! A store whose calls are timed and traced. No object's key is recorded, since keys name tenants.

use std::{fmt, sync::Arc, time::Instant};

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use object_store::{
    CopyOptions, Error, GetOptions, GetResult, ListResult, MultipartUpload, ObjectMeta,
    ObjectStore, PutMultipartOptions, PutOptions, PutPayload, PutResult, RenameOptions, Result,
    UploadPart, path::Path,
};
use skillyard_telemetry::{
    Span,
    metrics::{METRICS, outcome},
};

#[derive(Debug)]
pub(crate) struct Observed(Arc<dyn ObjectStore>);

#[derive(Debug)]
struct Parts(Box<dyn MultipartUpload>);

impl Observed {
    pub fn around(store: impl ObjectStore) -> Arc<dyn ObjectStore> {
        Arc::new(Self(Arc::new(store)))
    }
}

async fn observe<T>(operation: &'static str, call: impl Future<Output = Result<T>>) -> Result<T> {
    let (span, started) = (Span::call(operation), Instant::now());
    if span.is_recording() {
        span.rename(format!("blob {operation}"));
    }
    let answer = call.await;
    // That an object is there, or is not, is an answer.
    let is_ok = matches!(
        answer,
        Ok(_) | Err(Error::NotFound { .. } | Error::AlreadyExists { .. })
    );
    let labels = [operation, outcome(is_ok)];
    METRICS.blob_duration.record(labels, started.elapsed());
    if !is_ok {
        span.fail("_OTHER");
    }
    answer
}

impl fmt::Display for Observed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

#[async_trait]
impl ObjectStore for Observed {
    async fn put_opts(&self, at: &Path, bytes: PutPayload, how: PutOptions) -> Result<PutResult> {
        observe("put", self.0.put_opts(at, bytes, how)).await
    }

    async fn put_multipart_opts(
        &self,
        at: &Path,
        how: PutMultipartOptions,
    ) -> Result<Box<dyn MultipartUpload>> {
        let upload = observe("begin", self.0.put_multipart_opts(at, how)).await?;
        Ok(Box::new(Parts(upload)))
    }

    async fn get_opts(&self, at: &Path, how: GetOptions) -> Result<GetResult> {
        observe("get", self.0.get_opts(at, how)).await
    }

    fn delete_stream(
        &self,
        paths: BoxStream<'static, Result<Path>>,
    ) -> BoxStream<'static, Result<Path>> {
        self.0.delete_stream(paths)
    }

    fn list(&self, prefix: Option<&Path>) -> BoxStream<'static, Result<ObjectMeta>> {
        self.0.list(prefix)
    }

    fn list_with_offset(
        &self,
        prefix: Option<&Path>,
        offset: &Path,
    ) -> BoxStream<'static, Result<ObjectMeta>> {
        self.0.list_with_offset(prefix, offset)
    }

    async fn list_with_delimiter(&self, prefix: Option<&Path>) -> Result<ListResult> {
        self.0.list_with_delimiter(prefix).await
    }

    async fn copy_opts(&self, from: &Path, to: &Path, how: CopyOptions) -> Result<()> {
        observe("copy", self.0.copy_opts(from, to, how)).await
    }

    async fn rename_opts(&self, from: &Path, to: &Path, how: RenameOptions) -> Result<()> {
        observe("rename", self.0.rename_opts(from, to, how)).await
    }
}

#[async_trait]
impl MultipartUpload for Parts {
    fn put_part(&mut self, bytes: PutPayload) -> UploadPart {
        Box::pin(observe("part", self.0.put_part(bytes)))
    }

    async fn complete(&mut self) -> Result<PutResult> {
        observe("complete", self.0.complete()).await
    }

    async fn abort(&mut self) -> Result<()> {
        self.0.abort().await
    }
}
