//! Whether a job runs a skill's own script, and nothing that its submitter wrote.

use skillyard_api::{JobInput, SubmitJob};
use skillyard_skill::{Manifest, SkillPath};

/// Starts an argument that names a file of the job's skill.
const PREFIX: &str = "skill:";
/// No interpreter or tool looks here unless it is told to.
const INPUTS: &str = "inputs/";

/// Each loads nothing from the working folder, and takes no option after the script's name. With
/// any other extension it would run text that nobody reviewed as a program, such as `SKILL.md`.
const INTERPRETERS: &[(&str, &[&str])] = &[
    ("bash", &["sh", "bash"]),
    ("node", &["js", "mjs", "cjs"]),
    ("perl", &["pl"]),
    ("python", &["py"]),
    ("python3", &["py"]),
    ("ruby", &["rb"]),
    ("sh", &["sh"]),
];

/// Neither a module, nor the settings of a tool, nor a pickle.
const DATA_EXTENSIONS: &[&str] = &[
    "cif", "csv", "fa", "fasta", "fastq", "jpeg", "jpg", "jsonl", "parquet", "pdb", "png", "sdf",
    "smi", "tif", "tiff", "tsv", "vcf", "wav",
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum NotAScript {
    #[error(
        "the command must start with `{PREFIX}PATH`, alone or straight after one of {}",
        INTERPRETERS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
    )]
    Command,
    #[error("the skill has no file `{0}`")]
    NoFile(String),
    #[error("`{0}` is not executable, or not a script for that interpreter")]
    WrongKind(String),
    #[error("the job may not choose an image")]
    Image,
    #[error("the input `{0}` could be loaded as code; put it under `{INPUTS}`, with no exec bit")]
    Input(SkillPath),
}

/// The command as it runs in `work/`: each `skill:PATH` becomes `../skills/FOLDER/PATH`. Store the
/// command as it was asked, and call this for the provider's task.
pub(crate) fn resolve_command(command: &[String], skill_folder: Option<&str>) -> Vec<String> {
    let resolve = |argument: &String| match skill_folder.zip(file_named(argument)) {
        Some((folder, path)) => format!("../skills/{folder}/{path}"),
        None => argument.clone(),
    };
    command.iter().map(resolve).collect()
}

pub(super) fn check(job: &SubmitJob, files: &Manifest) -> Result<(), NotAScript> {
    let (program, rest) = job.command.split_first().ok_or(NotAScript::Command)?;
    let (script, extensions) = match INTERPRETERS.iter().find(|(name, _)| name == program) {
        Some((_, extensions)) => (rest.first().ok_or(NotAScript::Command)?, Some(extensions)),
        None => (program, None),
    };
    let path = file_named(script).ok_or(NotAScript::Command)?;
    let file = files.get(path.as_str());
    let file = file.ok_or_else(|| NotAScript::NoFile(path.to_string()))?;
    let is_script = match extensions {
        Some(extensions) => has_extension(&path, extensions),
        // `env` would take it for a variable, and run the next argument.
        None => file.executable && !path.as_str().contains('='),
    };
    if !is_script {
        return Err(NotAScript::WrongKind(path.to_string()));
    }
    if job.image.is_some() {
        return Err(NotAScript::Image);
    }
    match job.inputs.iter().find(|input| !is_inert(input)) {
        Some(input) => Err(NotAScript::Input(input.path.clone())),
        None => Ok(()),
    }
}

fn file_named(argument: &str) -> Option<SkillPath> {
    argument.strip_prefix(PREFIX)?.parse().ok()
}

/// The working folder may be the home folder, and is on the import path of any `python -c` or
/// `python -m` that the script starts, as `multiprocessing` does.
fn is_inert(input: &JobInput) -> bool {
    let path = input.path.as_str();
    let is_loose_data = !path.contains('/')
        && !path.starts_with('.')
        && has_extension(&input.path, DATA_EXTENSIONS);
    !input.executable && (path.starts_with(INPUTS) || is_loose_data)
}

fn has_extension(path: &SkillPath, extensions: &[&str]) -> bool {
    let parts = path.file_name().rsplit_once('.');
    parts.is_some_and(|(_, extension)| extensions.contains(&extension))
}

#[cfg(test)]
mod tests {
    use skillyard_api::InputContent;
    use skillyard_skill::{Digest, FileEntry};

    use super::*;

    fn job(command: &str) -> SubmitJob {
        SubmitJob {
            command: command.split_whitespace().map(Into::into).collect(),
            ..SubmitJob::default()
        }
    }

    fn checked(job: &SubmitJob) -> Result<(), NotAScript> {
        let entry = |path: &str| FileEntry {
            path: path.parse().unwrap(),
            sha256: Digest::of(b""),
            size: 0,
            executable: path.starts_with("bin/"),
        };
        let files = ["SKILL.md", "a/t.py", "t.sh", "bin/t", "bin/a=b"].map(entry);
        check(job, &Manifest::new(files.into()).unwrap())
    }

    #[test]
    fn a_script_may_have_any_arguments() {
        for command in [
            "python3 skill:a/t.py -c x",
            "sh skill:t.sh",
            "skill:bin/t -e",
        ] {
            assert_eq!(checked(&job(command)), Ok(()), "{command}");
        }
    }

    #[test]
    fn nothing_comes_before_the_script_but_a_known_interpreter() {
        for command in [
            "",
            "python3",
            "python3 -i skill:a/t.py",
            "sh -c env skill:t.sh",
            "env skill:bin/t",
            "./python3 skill:a/t.py",
            "/usr/bin/python3 skill:a/t.py",
            "python3 a/t.py",
            "python3 ../skills/x/a/t.py",
            "python3 skill:../../work/t.py",
            "python3 skill:/a/t.py",
        ] {
            assert_eq!(
                checked(&job(command)),
                Err(NotAScript::Command),
                "{command}"
            );
        }
    }

    #[test]
    fn the_script_is_a_file_of_the_interpreters_own_kind() {
        for command in [
            "sh skill:SKILL.md",
            "sh skill:a/t.py",
            "skill:t.sh",
            "skill:bin/a=b env",
        ] {
            let refusal = checked(&job(command));
            assert!(
                matches!(refusal, Err(NotAScript::WrongKind(_))),
                "{command}"
            );
        }
        assert_eq!(
            checked(&job("python3 skill:a")),
            Err(NotAScript::NoFile("a".into()))
        );
    }

    #[test]
    fn the_submitter_brings_no_image_and_no_code() {
        let with_input = |path: &str, executable| {
            let input = JobInput {
                path: path.parse().unwrap(),
                executable,
                content: InputContent::Text(String::new()),
            };
            checked(&SubmitJob {
                inputs: vec![input],
                ..job("skill:bin/t")
            })
        };
        for path in ["data.csv", "inputs/any.py", "inputs/a/.b"] {
            assert_eq!(with_input(path, false), Ok(()), "{path}");
            assert!(with_input(path, true).is_err(), "{path}");
        }
        for path in [
            "os.py",
            "os.pyc",
            "a.so",
            ".bashrc",
            ".a.csv",
            ".local/a.csv",
            "package.json",
            "inputs.py",
            "Makefile",
            "model.pkl",
            "a.csv/b.py",
        ] {
            assert!(with_input(path, false).is_err(), "{path}");
        }
        let image = Some("mine".into());
        assert_eq!(
            checked(&SubmitJob {
                image,
                ..job("skill:bin/t")
            }),
            Err(NotAScript::Image)
        );
    }

    #[test]
    fn only_a_path_inside_the_skill_is_resolved() {
        let command = job("python3 skill:a/t.py skill:../b x").command;
        let resolved = resolve_command(&command, Some("s")).join(" ");
        assert_eq!(resolved, "python3 ../skills/s/a/t.py skill:../b x");
        assert_eq!(resolve_command(&command, None), command);
    }
}
