//! What a job is given: its skills and inputs, kept at submission and sent as one tar stream.

use std::{collections::BTreeSet, convert::Infallible, future::ready, io};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use skillyard_api::{InputContent, JobInput};
use skillyard_db::insert_new;
use skillyard_skill::{Package, SkillName};
use tar::{Builder, EntryType, Header};

use super::{
    ByteStream, FilesError, JobFiles, Owner, in_seconds,
    rows::file::{self, Kind},
};

/// How long a payload is kept without a look at its job.
pub(super) const LEASE_SECONDS: u32 = 120;

const BLOCK: usize = 512;
const PADDING: &[u8] = &[0; 2 * BLOCK];

impl JobFiles {
    /// Keeps what the job will be given. Call it once, before the job's row is written, and not
    /// inside a write transaction.
    pub async fn keep(
        &self,
        skills: &[(SkillName, Package)],
        inputs: &[JobInput],
    ) -> Result<(), FilesError> {
        self.files.check_count("inputs", inputs.len())?;
        check_paths(inputs)?;
        let mut entries = Builder::new(Vec::new());
        add_skills(&mut entries, skills)?;
        let (mut size, mut shared) = (0, Vec::new());
        for input in inputs {
            if let InputContent::Text(text) = &input.content {
                let mut header = input_header(text.len() as u64, input.executable);
                let path = format!("work/{}", input.path);
                entries.append_data(&mut header, path, text.as_bytes())?;
                size += text.len() as u64;
            } else if let Some(source) = self.source(&input.content).await? {
                size += source.size as u64;
                shared.push(file::Model {
                    executable: input.executable,
                    object: source.object,
                    size: source.size,
                    sha256: source.sha256,
                    expires_at: in_seconds(LEASE_SECONDS),
                    ..self.owner.new_row(Kind::Input, input.path.as_str())
                });
            }
        }
        if size > self.files.max_bytes() {
            return Err(self.files.too_many_bytes("inputs"));
        }
        insert_new(self.files.db.writer(), shared).await?;
        // A source that has still not expired cannot have been swept before it was shared.
        for input in inputs {
            self.source(&input.content).await?;
        }
        let entries = unfinished(entries);
        if !entries.is_empty() {
            let row = self.owner.new_row(Kind::Entries, "");
            let bytes = stream::iter([Ok::<_, Infallible>(entries)]);
            self.files.put(row, bytes, u64::MAX, LEASE_SECONDS).await?;
        }
        Ok(())
    }

    /// None for text.
    async fn source(&self, content: &InputContent) -> Result<Option<file::Model>, FilesError> {
        let (id, kind, name) = match content {
            InputContent::Text(_) => return Ok(None),
            InputContent::Upload(id) => (id, Kind::Upload, ""),
            InputContent::Output { job, path } => (job, Kind::Output, path.as_str()),
        };
        let owner = Owner {
            id: id.clone(),
            ..self.owner.clone()
        };
        match (self.files.find(&owner, kind, name).await?, kind) {
            (Some(row), _) => Ok(Some(row)),
            (None, Kind::Upload) => Err(FilesError::Absent("upload", id.to_string())),
            (None, _) => Err(FilesError::Absent("output", format!("{id}/{name}"))),
        }
    }

    /// A tar stream of `work/` and `skills/`, with only plain files and folders. Nothing in
    /// `skills/` is writable, so removing it takes a `chmod -R u+w`.
    pub async fn payload(&self) -> Result<ByteStream, FilesError> {
        let constant = |bytes: Bytes| stream::once(ready(Ok(bytes))).boxed();
        let mut start = Builder::new(Vec::new());
        add_folder(&mut start, "work", 0o755)?;
        add_folder(&mut start, "skills", 0o555)?;
        let mut parts = vec![constant(unfinished(start))];
        let mut rows = self.payload_rows().await?;
        // `tar` makes a folder read-only as soon as it meets an entry outside it.
        rows.sort_by_key(|row| row.kind != Kind::Entries);
        for row in rows {
            let size = row.size as u64;
            if row.kind == Kind::Input {
                let (mut entry, path) = (Builder::new(Vec::new()), format!("work/{}", row.name));
                entry.append_data(&mut input_header(size, row.executable), path, io::empty())?;
                parts.push(constant(unfinished(entry)));
            }
            parts.push(self.files.read(&row, 0));
            let padding = size.next_multiple_of(BLOCK as u64) - size;
            if padding > 0 {
                parts.push(constant(Bytes::from_static(&PADDING[..padding as usize])));
            }
        }
        parts.push(constant(Bytes::from_static(PADDING)));
        Ok(stream::iter(parts).flatten().boxed())
    }

    pub(super) async fn drop_payload(&self) -> Result<(), FilesError> {
        for row in self.payload_rows().await? {
            self.files.delete(&row).await?;
        }
        Ok(())
    }

    /// Whether or not their lease has run out: the sweep renews that only once it has.
    pub(super) async fn payload_rows(&self) -> Result<Vec<file::Model>, FilesError> {
        let rows = self.owner.files(&[Kind::Entries, Kind::Input]);
        Ok(rows.all(self.files.db.reader()).await?)
    }
}

fn check_paths(inputs: &[JobInput]) -> Result<(), FilesError> {
    let mut paths = BTreeSet::new();
    let mut all = inputs.iter().map(|input| input.path.as_str());
    let repeated = all.find(|path| !paths.insert(*path));
    let mut folders = paths.iter().flat_map(|path| folders_of(path));
    match repeated.or_else(|| folders.find(|folder| paths.contains(folder))) {
        Some(path) => Err(FilesError::Invalid(format!(
            "two inputs need the path `{path}`"
        ))),
        None => Ok(()),
    }
}

fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn add_skills(
    entries: &mut Builder<Vec<u8>>,
    skills: &[(SkillName, Package)],
) -> Result<(), FilesError> {
    let mut made = BTreeSet::from(["skills".to_owned()]);
    for (name, package) in skills {
        let root = format!("skills/{}", name.module());
        if made.contains(&root) {
            let message = format!("`{name}` and another of the job's skills would share `{root}`");
            return Err(FilesError::Invalid(message));
        }
        for (file, bytes) in package.iter() {
            let path = format!("{root}/{}", file.path);
            for folder in folders_of(&path) {
                if made.insert(folder.to_owned()) {
                    add_folder(entries, folder, 0o555)?;
                }
            }
            let mode = if file.executable { 0o555 } else { 0o444 };
            let mut header = header(EntryType::Regular, file.size, mode);
            entries.append_data(&mut header, path, &**bytes)?;
        }
    }
    Ok(())
}

fn add_folder(entries: &mut Builder<Vec<u8>>, path: &str, mode: u32) -> io::Result<()> {
    let mut header = header(EntryType::Directory, 0, mode);
    entries.append_data(&mut header, path, io::empty())
}

fn input_header(size: u64, executable: bool) -> Header {
    let mode = if executable { 0o755 } else { 0o644 };
    header(EntryType::Regular, size, mode)
}

fn header(kind: EntryType, size: u64, mode: u32) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(mode);
    header.set_uid(0);
    header.set_gid(0);
    // In 2000: `tar` warns of a time near zero or in its own future, and zip refuses one before 1980.
    header.set_mtime(946_684_800);
    header
}

/// The entries, without the blocks that would end the archive.
fn unfinished(mut entries: Builder<Vec<u8>>) -> Bytes {
    std::mem::take(entries.get_mut()).into()
}
