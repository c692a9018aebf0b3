//! A private JSON file that several processes may change at once.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// What a [`Store`] holds.
pub(crate) trait Document: Default + Serialize + DeserializeOwned {
    /// Raised whenever an older program would misread the file.
    const FORMAT: u32;
    /// Whether losing it matters. If so it is synced to disk; if not, a damaged file starts over.
    const PRECIOUS: bool;
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum StoreError {
    #[error("there is no home folder to keep settings in")]
    NoHome,
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Holds no parser message, which could quote a token.
    #[error("`{}` is damaged at line {line}; mend it or delete it", path.display())]
    Damaged { path: PathBuf, line: usize },
    #[error("`{}` was written by a newer skillyard (format {format}); upgrade this one", path.display())]
    Newer { path: PathBuf, format: u32 },
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    document: &'a T,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

/// A store that no other writer can change until this is dropped.
pub(crate) struct Locked {
    store: Store,
    _lock: fs_err::File,
}

#[derive(Debug, Clone)]
pub(crate) struct Store {
    folder: PathBuf,
    path: PathBuf,
}

impl Store {
    /// The file `name` in this program's part of one of the platform's folders.
    pub(crate) fn new(
        platform_folder: Option<PathBuf>,
        name: impl AsRef<Path>,
    ) -> Result<Self, StoreError> {
        let mut folder = platform_folder
            .ok_or(StoreError::NoHome)?
            .join("skillyard")
            .join(name);
        let path = folder.clone();
        folder.pop();
        Ok(Self { folder, path })
    }

    /// Needs no lock, since a write replaces the file whole. An absent file is an empty one.
    pub(crate) fn read<T: Document>(&self) -> Result<T, StoreError> {
        use io::ErrorKind::{NotADirectory, NotFound};
        let bytes = match fs_err::read(&self.path) {
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => {
                return Ok(T::default());
            }
            read => read?,
        };
        let path = self.path.clone();
        let parsed = match serde_json::from_slice(&bytes) {
            Ok(Header { format }) if format > T::FORMAT => {
                return Err(StoreError::Newer { path, format });
            }
            header => header.and_then(|_| serde_json::from_slice(&bytes)),
        };
        match parsed {
            Err(error) if T::PRECIOUS => Err(StoreError::Damaged {
                path,
                line: error.line(),
            }),
            parsed => Ok(parsed.unwrap_or_default()),
        }
    }

    /// Reads, changes and replaces the file, while other writers wait.
    pub(crate) fn update<T: Document, R>(
        &self,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, StoreError> {
        self.lock()?.update(change)
    }

    /// Waits for other writers.
    pub(crate) fn lock(&self) -> Result<Locked, StoreError> {
        fs_err::create_dir_all(&self.folder)?;
        // Not truncated, since a lock on Windows bars other processes' writes.
        let lock = fs_err::OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .open(self.path.with_extension("lock"))?;
        lock.file().lock()?;
        Ok(Locked {
            store: self.clone(),
            _lock: lock,
        })
    }
}

impl Locked {
    pub(crate) fn update<T: Document, R>(
        self,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, StoreError> {
        let mut document = self.store.read()?;
        let result = change(&mut document);
        let versioned = Versioned {
            format: T::FORMAT,
            document: &document,
        };
        // A temporary file is made with mode 0600, and keeps it.
        let mut file = tempfile::NamedTempFile::new_in(&self.store.folder)?;
        file.write_all(&serde_json::to_vec(&versioned).map_err(io::Error::from)?)?;
        if T::PRECIOUS {
            file.as_file().sync_all()?;
        }
        // Unlike `persist`, this rename replaces a file that a reader has open on Windows too.
        let (_, written) = file.keep().map_err(io::Error::from)?;
        fs_err::rename(&written, &self.store.path)
            .inspect_err(|_| _ = fs_err::remove_file(&written))?;
        Ok(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, Serialize, Deserialize)]
    struct Counter {
        count: u32,
    }

    impl Document for Counter {
        const FORMAT: u32 = 1;
        const PRECIOUS: bool = false;
    }

    fn store(home: &tempfile::TempDir) -> Store {
        Store::new(Some(home.path().into()), "counter.json").unwrap()
    }

    fn add(store: &Store) -> Result<(), StoreError> {
        store.update(|counter: &mut Counter| counter.count += 1)
    }

    #[test]
    fn parallel_writers_lose_nothing() {
        let home = tempfile::tempdir().unwrap();
        std::thread::scope(|threads| {
            for _ in 0..16 {
                threads.spawn(|| add(&store(&home)).unwrap());
            }
        });
        assert_eq!(store(&home).read::<Counter>().unwrap().count, 16);
    }

    #[test]
    fn a_newer_file_is_left_alone_and_a_damaged_one_starts_over() {
        let home = tempfile::tempdir().unwrap();
        let store = store(&home);
        add(&store).unwrap();
        fs_err::write(&store.path, r#"{"format": 2}"#).unwrap();
        assert!(matches!(
            add(&store),
            Err(StoreError::Newer { format: 2, .. })
        ));
        fs_err::write(&store.path, "{").unwrap();
        add(&store).unwrap();
        assert_eq!(store.read::<Counter>().unwrap().count, 1);
    }
}
