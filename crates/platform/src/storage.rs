//! The server's storage, for the operator's commands, which open it without serving it.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use sea_orm::DatabaseConnection;
use secrecy::ExposeSecret;
use skillyard_db::Location;

use crate::{Embedded, Keys, Secrets, Settings, keys::KEY_FILE};

pub(crate) const DATABASE_FILE: &str = "skillyard.db";

impl Settings {
    /// The data folder, if the database is in it.
    pub fn embedded_folder(&self) -> anyhow::Result<Option<PathBuf>> {
        (self.database_url.is_none().then(|| self.create_data_dir())).transpose()
    }

    /// Keeps an embedded server from starting until the result is dropped, and fails if one runs.
    pub fn hold_embedded(&self) -> anyhow::Result<Option<impl Sized + use<>>> {
        self.embedded_folder()?.map(Embedded::lock).transpose()
    }

    /// The database as it is, which may be in use. An embedded one is made only if `create`.
    pub async fn connect(&self, create: bool) -> anyhow::Result<DatabaseConnection> {
        if let Some(url) = &self.database_url {
            let db = Location::Postgres(url.expose_secret()).connect().await;
            return db.context("cannot open the database in SKILLYARD_DATABASE_URL");
        }
        let file = self.create_data_dir()?.join(DATABASE_FILE);
        ensure!(
            create || file.try_exists()?,
            "there is no database at {}; use the server's own SKILLYARD_DATA_DIR or SKILLYARD_DATABASE_URL",
            file.display()
        );
        let db = Location::Sqlite(&file).connect().await;
        db.with_context(|| format!("cannot open {}", file.display()))
    }

    /// The file that has the key, or would have, unless the key is given as a setting.
    pub fn key_file(&self) -> anyhow::Result<Option<PathBuf>> {
        let folder = self.embedded_folder()?;
        let folder = folder.filter(|_| self.secret_key.is_none());
        Ok(folder.map(|folder| folder.join(KEY_FILE)))
    }

    /// The key to the signing keys that a server with these settings would use, if it need not make one.
    pub fn existing_secrets(&self) -> anyhow::Result<Option<Secrets>> {
        let keys = match self.key_file()? {
            Some(file) if file.try_exists()? => Some(Keys::kept_in(&self.create_data_dir()?)?),
            _ => Keys::given(self)?,
        };
        Ok(keys.map(|keys| keys.auth))
    }
}
