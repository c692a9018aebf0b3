//! nginx serving static files without authentication: the practical limit of a read.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{self, Daemon};
use crate::server::document_path;

pub struct Nginx {
    pub url: String,
    _daemon: Daemon,
}

impl Nginx {
    /// Serves the `SKILL.md` of each named folder of `tree`, at the path that Skillyard gives it.
    pub fn serve_documents(tree: &Path, names: &[&str], scratch: &Path) -> Result<Self> {
        let www = process::fresh_folder(scratch)?;
        for name in names {
            let copy = www.join(document_path(name).trim_start_matches('/'));
            fs::create_dir_all(copy.parent().context("a document has a folder")?)?;
            fs::copy(tree.join(name).join("SKILL.md"), copy)?;
        }
        Self::serve(&www, scratch)
    }

    pub fn serve(www: &Path, scratch: &Path) -> Result<Self> {
        let prefix = process::fresh_folder(scratch)?;
        symlink(www, prefix.join("www"))?;
        let address = process::free_address()?;
        // Under root the workers would become `nobody`, who may not read the scratch folder.
        let user = if fs::metadata(&prefix)?.uid() == 0 {
            "user root;"
        } else {
            ""
        };
        let config = include_str!("nginx.conf")
            .replace("@USER@", user)
            .replace("@LISTEN@", &address.to_string());
        fs::write(prefix.join("nginx.conf"), config)?;

        let url = format!("http://{address}");
        let daemon = Daemon::start(
            Command::new(program()?)
                .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
                .arg(&prefix),
            &prefix.join("nginx.log"),
            &format!("{url}/readyz"),
        )?;
        Ok(Self {
            url,
            _daemon: daemon,
        })
    }
}

/// Debian keeps nginx off an ordinary user's PATH.
pub fn program() -> Result<&'static str> {
    ["nginx", "/usr/sbin/nginx"]
        .into_iter()
        .find(|program| process::output(Command::new(program).arg("-v")).is_ok())
        .context("nginx is not installed; on Debian: apt-get install nginx-light")
}
