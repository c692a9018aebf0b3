//! Which names are safe as a job's environment variables.

const MAX_BYTES: usize = 64;

/// Of variables that a loader, an interpreter, a shell or a provider acts on.
const RESERVED_PREFIXES: &[&str] = &[
    "BASH",
    "CUDA_",
    "DYLD_",
    "GCONV_",
    "GIT_",
    "GLIBC_",
    "JAVA_",
    "JDK_",
    "KUBERNETES_",
    "LC_",
    "LD_",
    "LUA_",
    "MALLOC_",
    "NODE_",
    "NVIDIA_VISIBLE_",
    "NVIDIA_DRIVER_",
    "OPENSSL_",
    "PERL",
    "PYTHON",
    "RUBY",
    "R_",
    "SBATCH_",
    "SKILLYARD_",
    "SLURM_",
    "SRUN_",
    "SSL_",
    "XDG_",
];
const RESERVED_SUFFIXES: &[&str] = &["PATH", "_PROXY", "_CA_BUNDLE"];
const RESERVED: &[&str] = &[
    "EDITOR",
    "ENV",
    "EUID",
    "GLOBIGNORE",
    "HOME",
    "HOSTALIASES",
    "HOSTNAME",
    "IFS",
    "LANG",
    "LANGUAGE",
    "LOGNAME",
    "OLDPWD",
    "OPTIND",
    "PAGER",
    "POSIXLY_CORRECT",
    "PPID",
    "PROMPT_COMMAND",
    "PS1",
    "PS2",
    "PS4",
    "PWD",
    "SHELL",
    "SHELLOPTS",
    "TEMP",
    "TERM",
    "TMP",
    "TMPDIR",
    "TZ",
    "UID",
    "USER",
    "VIRTUAL_ENV",
    "ZDOTDIR",
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum BadName {
    #[error(
        "a secret's name has up to {MAX_BYTES} capital letters, digits and `_`, and starts with a letter"
    )]
    Form,
    #[error("`{0}` would change how a job's programs run; choose another name")]
    Reserved(String),
}

pub(super) fn check(name: &str) -> Result<(), BadName> {
    let is_plain = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    if name.len() > MAX_BYTES
        || !name.starts_with(|c: char| c.is_ascii_uppercase())
        || !name.chars().all(is_plain)
    {
        return Err(BadName::Form);
    }
    if RESERVED.contains(&name)
        || RESERVED_PREFIXES.iter().any(|it| name.starts_with(it))
        || RESERVED_SUFFIXES.iter().any(|it| name.ends_with(it))
    {
        return Err(BadName::Reserved(name.to_owned()));
    }
    Ok(())
}
