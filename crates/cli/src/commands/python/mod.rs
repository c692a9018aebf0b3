//! `skillyard python`. It works with any Python, with or without the package.

use std::{
    collections::{BTreeMap, HashSet},
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context as _, Result};
use serde::Serialize;
use skillyard_installer::{Item, Layout, PythonSkill, Target, package_names};
use skillyard_skill::{Digest, KERNEL};

use crate::{
    Exit,
    context::Context,
    embedded::{Unpacked, unwritable},
    error::Failure,
    installing::{TargetArgs, failure},
    inventory::KnownRecalls,
    project::{Location, files},
};

/// Python runs the first `sitecustomize` on its path, in child processes too.
const SOURCES: [(&str, &str); 2] = [
    ("sitecustomize.py", include_str!("sitecustomize.py")),
    (
        "_skillyard_gate.py",
        include_str!("../../../../python/python/skillyard/_gate.py"),
    ),
];

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    targets: TargetArgs,

    /// The interpreter [default: python3 or python, from PATH]
    #[arg(long, value_name = "PROGRAM", env = "SKILLYARD_PYTHON")]
    python: Option<PathBuf>,

    /// Python's own, such as `script.py`, `-c CODE` or `-m MODULE`
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

#[derive(Serialize)]
struct Table {
    skills: Vec<Unpacked>,
    /// Positions in `skills`.
    packages: BTreeMap<String, usize>,
}

pub(crate) fn run(args: &Args, ctx: &Context) -> Result<Exit> {
    let targets = targets(&args.targets)?;
    let gate = write_gate(&targets, &table(&targets, ctx)?)?;
    let usual = env::var_os("PYTHONPATH").filter(|path| !path.is_empty());
    // The gate of an outer run would run as the next `sitecustomize`, and add its skills.
    let usual = usual
        .iter()
        .flat_map(env::split_paths)
        .filter(|it| it.parent() != gate.parent());
    let path = env::join_paths([gate.clone()].into_iter().chain(usual))?;

    let found = || {
        ["python3", "python"]
            .into_iter()
            .find_map(|it| which::which(it).ok())
    };
    let python = args.python.clone().or_else(found).ok_or_else(|| {
        Failure::new("no_python", "there is no `python3` or `python` on PATH")
            .hint("Install Python, or name it with `--python`")
    })?;
    let mut command = Command::new(&python);
    command.args(&args.arguments).env("PYTHONPATH", path);
    hand_over(&mut command).with_context(|| format!("cannot run `{}`", python.display()))
}

/// Those named; else the project's, and then the user's. Of namesakes, the first is imported.
fn targets(named: &TargetArgs) -> Result<Vec<Target>> {
    let project = Location::nearest().filter(|_| named.is_empty());
    let own = project.map(|it| it.load()?.targets()).transpose()?;
    let mut others = Vec::from_iter(named.or_in_use()?);
    let here = dunce::canonicalize(".")?;
    others.sort_by_key(|target| !target.dir().starts_with(&here));
    let all = own.into_iter().flatten().chain(others);
    Ok(all
        .filter(|target| target.layout() == Layout::Folders)
        .collect())
}

fn table(targets: &[Target], ctx: &Context) -> Result<Table> {
    let (mut installed, mut keys) = (Vec::<(Item, PathBuf)>::new(), HashSet::new());
    for target in targets {
        for receipt in target.receipts().map_err(failure)? {
            if let Some(folder) = target.path_of(&receipt.item)
                && keys.insert(receipt.item.local_name().key())
                && receipt.item.files.python_files().next().is_some()
            {
                installed.push((receipt.item, folder));
            }
        }
    }
    let recalls = KnownRecalls::about(installed.iter().map(|(item, _)| item));
    installed.retain(|(item, _)| {
        let reason = recalls.reason(item);
        reason
            .inspect(|why| {
                ctx.printer
                    .warn(format_args!("`{}` was recalled: {why}", item.name))
            })
            .is_none()
    });
    let skills = installed.iter().map(|(item, folder)| Unpacked {
        name: item.local_name().bare().clone(),
        scope: item.origin.listing().map(|it| it.scope.clone()),
        number: item.origin.listing().map(|it| it.number),
        version_id: item.files.id(),
        folder: folder.clone(),
        files: Unpacked::hashes(&item.files),
        remedy: "Get the approved one back with `skillyard update --force`, or publish the change with `skillyard push`",
    });
    let skills: Vec<_> = skills.collect();
    let spelled = skills
        .iter()
        .zip(&installed)
        .map(|(skill, (item, _))| PythonSkill {
            name: &skill.name,
            collection: item.collection.as_ref(),
            has_kernel: item.files.get(KERNEL).is_some(),
        });
    let packages = package_names(&spelled.collect::<Vec<_>>());
    Ok(Table { skills, packages })
}

/// One folder for each set of targets and each release of the gate, so that they do not pile up.
fn write_gate(targets: &[Target], table: &Table) -> Result<PathBuf> {
    let dirs: Vec<&Path> = targets.iter().map(Target::dir).collect();
    let id = Digest::of(&serde_json::to_vec(&(dirs, SOURCES))?);
    let cache = dirs::cache_dir().context("there is no home folder to keep the import gate in")?;
    let folder = cache
        .join("skillyard")
        .join("gates")
        .join(format!("{id:.32}"));
    let table = serde_json::to_string(table)?;
    for (name, text) in SOURCES.into_iter().chain([("installed.json", &*table)]) {
        let path = folder.join(name);
        if !fs_err::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            files::replace(&path, text).map_err(unwritable)?;
        }
    }
    Ok(folder)
}

#[cfg(unix)]
fn hand_over(command: &mut Command) -> std::io::Result<Exit> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> std::io::Result<Exit> {
    let code = command
        .status()?
        .code()
        .and_then(|code| code.try_into().ok());
    Ok(code.map_or(Exit::Failure, Exit::Status))
}
