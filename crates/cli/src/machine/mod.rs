//! This machine, as far as a skill's needs go. Judging it runs no program.

mod installers;

use std::{
    collections::HashMap,
    env, io,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use serde_json::Value;
use skillyard_skill::{Probes, Readiness, Traits};

pub(crate) use installers::Offer;

use crate::printer::Printer;

/// Names the JSON file that `requires.config` is read from.
const SETTINGS_VARIABLE: &str = "SKILLYARD_AGENT_CONFIG";

/// Remembers what it has looked up, so detect it again to see a change.
#[derive(Debug)]
pub(crate) struct Machine {
    programs: Mutex<HashMap<String, Option<PathBuf>>>,
    settings: Result<Value, SettingsError>,
}

/// Never quotes the file, which may hold keys.
#[derive(Debug, thiserror::Error)]
enum SettingsError {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("`{}` is not valid JSON at line {line}", path.display())]
    Invalid { path: PathBuf, line: usize },
}

impl Machine {
    pub(crate) fn detect() -> Self {
        Self {
            programs: Mutex::default(),
            settings: settings(),
        }
    }

    /// Looks afresh each time, since an agent may install what was missing.
    pub(crate) fn judge(traits: &Traits) -> Value {
        serde_json::json!(Self::detect().readiness(traits))
    }

    pub(crate) fn readiness(&self, traits: &Traits) -> Readiness {
        traits.needs.judge(self)
    }

    /// Says why `requires.config` cannot be checked, if it cannot.
    pub(crate) fn warn_of_settings(&self, printer: &Printer) {
        if let Err(error) = &self.settings {
            printer.warn(format_args!("cannot check the agent's settings: {error}"));
        }
    }

    fn program(&self, name: &str) -> Option<PathBuf> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let find = || std::path::absolute(which::which(name).ok()?).ok();
        programs.entry(name.to_owned()).or_insert_with(find).clone()
    }
}

impl Probes for Machine {
    fn os(&self) -> Option<&str> {
        Some(env::consts::OS)
    }

    fn has_program(&self, name: &str) -> Option<bool> {
        Some(self.program(name).is_some())
    }

    fn has_env(&self, name: &str) -> Option<bool> {
        Some(env::var_os(name).is_some_and(|value| !value.is_empty()))
    }

    fn has_config(&self, path: &str) -> Option<bool> {
        let settings = self.settings.as_ref().ok()?;
        let value = path.split('.').try_fold(settings, Value::get);
        Some(value.is_some_and(is_truthy))
    }

    fn allows_raw_network(&self) -> bool {
        let settings = self.settings.as_ref();
        settings.is_ok_and(|settings| settings["raw_network"] == true)
    }
}

fn settings() -> Result<Value, SettingsError> {
    let named = env::var_os(SETTINGS_VARIABLE).filter(|path| !path.is_empty());
    let usual = || {
        let path = dirs::config_dir()?.join("skillyard").join("agent.json");
        path.exists().then_some(path)
    };
    let Some(path) = named.map(PathBuf::from).or_else(usual) else {
        return Ok(Value::Null);
    };
    serde_json::from_slice(&fs_err::read(&path)?).map_err(|error| SettingsError::Invalid {
        path,
        line: error.line(),
    })
}

fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(_) | Value::Object(_) => true,
    }
}
