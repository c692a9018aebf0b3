//! The first start: tenant `default`, its user `admin`, and their token.

use std::{io, path::PathBuf};

use anyhow::ensure;
use secrecy::{ExposeSecret, SecretString};
use skillyard_domain::{Channel, Origin, TenantId, UserId};
use skillyard_platform::{Platform, keep_secret, token};

use crate::{
    accounts::{NewCredential, Standing, add_token, add_user},
    keys,
};

const MIN_TOKEN_LENGTH: usize = 32;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "auth")]
pub struct Settings {
    /// The first API token, of 32 or more characters; read only on an empty database [default: generated]
    #[arg(
        long,
        env = "SKILLYARD_BOOTSTRAP_TOKEN",
        value_name = "TOKEN",
        hide_env_values = true
    )]
    bootstrap_token: Option<SecretString>,
}

/// What this start knows of the first administrator's token.
pub enum FirstToken {
    /// It is kept in the data folder, and still in force.
    Local {
        secret: SecretString,
        file: PathBuf,
        is_new: bool,
    },
    /// It was made just now and is kept nowhere.
    Generated(SecretString),
    /// The operator has it.
    Elsewhere,
}

impl FirstToken {
    /// The token, if this start made it.
    pub fn made_now(&self) -> Option<&SecretString> {
        match self {
            Self::Local {
                secret,
                is_new: true,
                ..
            }
            | Self::Generated(secret) => Some(secret),
            Self::Local { .. } | Self::Elsewhere => None,
        }
    }

    /// Shows a token that would otherwise be lost.
    pub fn announce(&self, out: &mut impl io::Write) -> io::Result<()> {
        match self {
            Self::Generated(token) => writeln!(
                out,
                "The token of user `admin`, shown only this once: {}",
                token.expose_secret()
            ),
            Self::Local { .. } | Self::Elsewhere => Ok(()),
        }
    }
}

pub async fn first_start(platform: &Platform, settings: &Settings) -> anyhow::Result<FirstToken> {
    let (tenant, admin) = (TenantId::default(), UserId::first_admin());
    let (file, origin) = (
        local_token_file(platform),
        Origin::of_operator(admin.clone()),
    );
    let Some(mut write) = platform.db.create_tenant(&tenant, origin).await? else {
        return match file {
            Some(file) => kept_token(platform, file).await,
            None => Ok(FirstToken::Elsewhere),
        };
    };

    let secret = match &settings.bootstrap_token {
        Some(given) => checked(given)?,
        None => token::generate(&tenant)?,
    };
    keys::rotate(platform, &mut write).await?;
    add_user(&mut write, &admin, Standing::Operator).await?;
    add_token(&mut write, NewCredential::first_token(&admin, &secret)).await?;
    let first = match (&settings.bootstrap_token, file) {
        (Some(_), _) => FirstToken::Elsewhere,
        (None, None) => FirstToken::Generated(secret),
        (None, Some(file)) => {
            // Before the commit, so that a crash cannot leave a database that nobody can enter.
            keep_secret(&secret, &file)?;
            FirstToken::Local {
                secret,
                file,
                is_new: true,
            }
        }
    };
    write.commit().await?;
    Ok(first)
}

/// In the embedded default's data folder, which is its user's own.
pub(super) fn local_token_file(platform: &Platform) -> Option<PathBuf> {
    Some(platform.embedded_folder()?.join("admin-token"))
}

fn checked(given: &SecretString) -> anyhow::Result<SecretString> {
    // A secret that is mounted from a file often ends in a line break.
    let text = given.expose_secret().trim();
    ensure!(
        text.len() >= MIN_TOKEN_LENGTH && text.bytes().all(|byte| matches!(byte, b' '..=b'~')),
        "SKILLYARD_BOOTSTRAP_TOKEN must be {MIN_TOKEN_LENGTH} or more printable ASCII characters"
    );
    let secret = text.into();
    ensure!(
        token::tenant_of(&secret) == TenantId::default(),
        "SKILLYARD_BOOTSTRAP_TOKEN has the form of another tenant's token; choose a different one"
    );
    Ok(secret)
}

async fn kept_token(platform: &Platform, file: PathBuf) -> anyhow::Result<FirstToken> {
    let secret: SecretString = match fs_err::read_to_string(&file) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(FirstToken::Elsewhere),
        read => read?.trim().into(),
    };
    let in_force = platform
        .authenticate(&secret, Channel::Operator)
        .await
        .is_ok();
    Ok(if in_force {
        FirstToken::Local {
            secret,
            file,
            is_new: false,
        }
    } else {
        FirstToken::Elsewhere
    })
}
