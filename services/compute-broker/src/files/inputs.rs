//! Reading back the inputs of a job that has not ended.

use std::future::ready;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use skillyard_api::ShownInput;
use skillyard_skill::SkillPath;
use tar::Archive;

use super::{
    ByteStream, FilesError, JobFiles,
    rows::file::{self, Kind},
};

const SHOWN_BYTES: u64 = 16 << 10;
const READS_AT_ONCE: usize = 16;

impl JobFiles {
    pub(super) async fn input(&self, path: &SkillPath) -> Result<Option<ByteStream>, FilesError> {
        let rows = self.payload_rows().await?;
        let is_it = |row: &&file::Model| row.kind == Kind::Input && row.name == path.as_str();
        if let Some(row) = rows.iter().find(is_it) {
            return Ok(Some(self.files.read(row, 0)));
        }
        let mut texts = self.texts(&rows).await?.into_iter();
        let found = texts.find(|(name, _)| name == path.as_str());
        Ok(found.map(|(_, text)| stream::once(ready(Ok(text))).boxed()))
    }

    pub(super) async fn shown_inputs(&self) -> Result<Vec<ShownInput>, FilesError> {
        let rows = self.payload_rows().await?;
        let shared = rows.iter().filter(|row| row.kind == Kind::Input);
        let reads = stream::iter(shared).map(|row| self.show_shared(row));
        let mut all: Vec<_> = reads.buffered(READS_AT_ONCE).try_collect().await?;
        for (path, bytes) in self.texts(&rows).await? {
            let size = bytes.len() as u64;
            let text = (size <= SHOWN_BYTES).then(|| String::from_utf8_lossy(&bytes).into_owned());
            all.push(ShownInput { path, size, text });
        }
        all.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(all)
    }

    async fn show_shared(&self, row: &file::Model) -> Result<ShownInput, FilesError> {
        let (path, size) = (row.name.clone(), row.size as u64);
        let text = match size {
            ..=SHOWN_BYTES => String::from_utf8(self.whole(row).await?).ok(),
            _ => None,
        };
        Ok(ShownInput { path, size, text })
    }

    /// The inputs that came as text, from one read of the object that holds them all.
    async fn texts(&self, rows: &[file::Model]) -> Result<Vec<(String, Bytes)>, FilesError> {
        let Some(row) = rows.iter().find(|row| row.kind == Kind::Entries) else {
            return Ok(Vec::new());
        };
        let (entries, mut texts) = (Bytes::from(self.whole(row).await?), Vec::new());
        for entry in Archive::new(&*entries).entries()? {
            let entry = entry?;
            if let Some(path) = String::from_utf8_lossy(&entry.path_bytes()).strip_prefix("work/") {
                let start = entry.raw_file_position() as usize;
                let text = entries.slice(start..start + entry.size() as usize);
                texts.push((path.to_owned(), text));
            }
        }
        Ok(texts)
    }

    async fn whole(&self, row: &file::Model) -> Result<Vec<u8>, FilesError> {
        Ok(self
            .files
            .read(row, 0)
            .map_ok(Vec::from)
            .try_concat()
            .await?)
    }
}
