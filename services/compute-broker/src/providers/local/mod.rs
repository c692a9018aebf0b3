//! Jobs on the broker's own machine, each in a bubblewrap sandbox that outlives the broker.

#[cfg(target_os = "linux")]
mod linux;

use std::{path::PathBuf, sync::Arc};

use skillyard_platform::{ApiError, ApiResult};

use super::{Opening, Provider};

#[derive(Debug, Clone, clap::Args)]
#[group(id = "local-provider")]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Settings {
    /// Holds the folders of local jobs [default: in the data folder; for root, /var/tmp/skillyard-jobs]
    #[arg(long, env = "SKILLYARD_LOCAL_DIR", value_name = "DIR")]
    local_dir: Option<PathBuf>,

    /// The bubblewrap program
    #[arg(long, env = "SKILLYARD_LOCAL_BWRAP", default_value = "bwrap")]
    local_bwrap: PathBuf,

    /// More folders that local jobs may read, with colons between; the `bin` of each leads their PATH
    #[arg(long, env = "SKILLYARD_LOCAL_FOLDERS", value_delimiter = ':')]
    local_folders: Vec<PathBuf>,

    /// The user and group id of local jobs, if the server is root
    #[arg(long, env = "SKILLYARD_LOCAL_UID", default_value_t = 65_534, value_parser = clap::value_parser!(u32).range(1..))]
    local_uid: u32,

    /// How many processes and threads a local job may have
    #[arg(long, env = "SKILLYARD_LOCAL_PROCESSES", default_value_t = 512)]
    local_processes: u32,

    /// The most that a local job's working folder may hold, in MiB
    #[arg(long, env = "SKILLYARD_LOCAL_DISK_MB", default_value_t = 20_480)]
    local_disk_mb: u32,

    /// A delegated, empty cgroup v2 folder, in which each local job gets a cgroup [default: none]
    #[arg(long, env = "SKILLYARD_LOCAL_CGROUP", value_name = "DIR")]
    local_cgroup: Option<PathBuf>,

    /// The N of each /dev/nvidiaN that local jobs may be given, with commas between
    #[arg(long, env = "SKILLYARD_LOCAL_GPUS", value_delimiter = ',')]
    local_gpus: Vec<u16>,
}

/// This machine, which all local providers share.
pub(crate) struct Host {
    #[cfg(target_os = "linux")]
    machine: Arc<linux::Machine>,
}

#[cfg(target_os = "linux")]
impl Host {
    pub fn new(shared: &skillyard_platform::Settings, settings: &Settings) -> anyhow::Result<Self> {
        let machine = Arc::new(linux::Machine::new(shared, settings)?);
        Ok(Self { machine })
    }

    /// Removes what jobs left here that another broker saw to their end.
    pub async fn sweep(&self, db: &skillyard_db::Db) -> anyhow::Result<()> {
        linux::sweep(&self.machine, db).await
    }

    fn provider(&self, broker: &crate::Broker) -> ApiResult<Arc<dyn Provider>> {
        Ok(Arc::new(linux::Local {
            machine: Arc::clone(&self.machine),
            db: broker.platform.db.clone(),
        }))
    }
}

#[cfg(not(target_os = "linux"))]
impl Host {
    pub fn new(_: &skillyard_platform::Settings, _: &Settings) -> anyhow::Result<Self> {
        Ok(Self {})
    }

    pub async fn sweep(&self, _: &skillyard_db::Db) -> anyhow::Result<()> {
        Ok(())
    }

    fn provider(&self, _: &crate::Broker) -> ApiResult<Arc<dyn Provider>> {
        Err(ApiError::bad_request("a local job's sandbox needs Linux"))
    }
}

pub(super) fn open(opening: Opening<'_>) -> ApiResult<Arc<dyn Provider>> {
    // What a job may reach on this machine is the operator's choice, and not a tenant's.
    if let Some(field) = (opening.settings.as_object()).and_then(|fields| fields.keys().next()) {
        return Err(ApiError::bad_request(format_args!(
            "a local provider has no setting `{field}`"
        )));
    }
    opening.broker.local.provider(opening.broker)
}
