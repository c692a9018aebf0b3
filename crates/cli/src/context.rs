//! What every command gets: the printer, and the registry once it asks for one.

use std::{fmt::Display, path::PathBuf, sync::OnceLock};

use anyhow::Result;
use secrecy::SecretString;
use skillyard_api::{CLI_USER_AGENT, WhoAmI};
use skillyard_client::{Address, Client, Credential, Waiting};
use skillyard_domain::Scope;
use skillyard_skill::Digest;
use tokio::sync::OnceCell;

use crate::{
    Globals,
    credentials::{self, Found},
    error::Failure,
    logins::Logins,
    printer::Printer,
    project::Location,
};

pub(crate) struct Context {
    pub printer: Printer,
    url: Option<String>,
    /// In place of the environment's and the saved one.
    token: Option<SecretString>,
    program: Option<PathBuf>,
    waiting: Waiting,
    session: OnceLock<Session>,
    project_scope: OnceLock<Option<Scope>>,
    identity: OnceCell<WhoAmI>,
}

struct Session {
    client: Client,
    holder: Digest,
    saved_scope: Option<Scope>,
}

impl Context {
    pub(crate) fn new(globals: &Globals) -> Self {
        Self {
            printer: Printer::new(globals.json, globals.quiet),
            url: globals.url.clone().filter(|url| !url.is_empty()),
            token: None,
            program: globals.program.clone(),
            waiting: if globals.no_wait {
                Waiting::Leave
            } else {
                Waiting::Wait
            },
            session: OnceLock::new(),
            project_scope: OnceLock::new(),
            identity: OnceCell::new(),
        }
    }

    pub(crate) fn with_token(self, token: Option<SecretString>) -> Self {
        Self { token, ..self }
    }

    /// Tells this run's credential from any other, with no network.
    pub(crate) fn holder(&self) -> Result<Digest> {
        Ok(self.session()?.holder)
    }

    /// The client for this run's registry and token. Sends nothing yet.
    pub(crate) fn client(&self) -> Result<&Client> {
        Ok(&self.session()?.client)
    }

    /// A client for any registry. The environment's token is for this run's own registry alone, so
    /// another gets only the login that was saved for it.
    pub(crate) fn client_for(&self, address: Address) -> Result<Client> {
        if self.address().is_ok_and(|own| own == address) {
            return self.client().cloned();
        }
        let credential = credentials::saved(&address)?.credential;
        Ok(self.connect(address, credential)?)
    }

    /// Where writes go when no scope is named: as `skillyard.toml` says, else as the login does.
    pub(crate) fn default_scope(&self) -> Result<Scope> {
        let saved = self.session()?.saved_scope.as_ref();
        let scope = self.project_scope()?.or(saved);
        Ok(scope.cloned().unwrap_or(Scope::Personal))
    }

    /// A manifest for another registry says nothing about this one's scopes.
    fn project_scope(&self) -> Result<Option<&Scope>> {
        if let Some(scope) = self.project_scope.get() {
            return Ok(scope.as_ref());
        }
        let scope = match Location::nearest().map(|it| it.load()).transpose()? {
            Some(project) => {
                let own = self.client()?.address();
                let applies = project.registry()?.is_none_or(|named| named == *own);
                project.manifest.scope.filter(|_| applies)
            }
            None => None,
        };
        Ok(self.project_scope.get_or_init(|| scope).as_ref())
    }

    /// This program's path, for another program's settings.
    pub(crate) fn lasting_program(&self) -> Result<PathBuf> {
        let program = self
            .program
            .clone()
            .map_or_else(std::env::current_exe, Ok)?;
        if program.iter().any(|part| part == "_npx") {
            self.printer.warn(
                "this program is in npx's cache, which may be emptied; \
                 run `npm install --global skillyard`, and this command again",
            );
        }
        Ok(program)
    }

    /// Who the token belongs to. Asks the registry once.
    pub(crate) async fn whoami(&self) -> Result<&WhoAmI> {
        let client = self.client()?;
        Ok(self.identity.get_or_try_init(|| client.whoami()).await?)
    }

    /// The registry that `--url` or the environment names, else the current login's.
    pub(crate) fn address(&self) -> Result<Address> {
        if let Some(url) = &self.url {
            return parse_address(url);
        }
        let address = Logins::load()?.current().ok_or_else(|| {
            Failure::new("not_signed_in", "not signed in to any registry").hint(
                "Start a local one with `skillyard serve`, or join one with `skillyard login URL`",
            )
        })?;
        Ok(address)
    }

    /// A client with another credential than this run's.
    pub(crate) fn connect(
        &self,
        address: Address,
        credential: Credential,
    ) -> skillyard_client::Result<Client> {
        let user_agent = format!("{CLI_USER_AGENT}{}", env!("CARGO_PKG_VERSION"));
        let waiting = self.waiting;
        Ok(
            Client::new(address, credential, &user_agent)?.confirming(move |confirmation| {
                tell(format_args!(
                    "to confirm this change, open {}",
                    confirmation.url
                ));
                if waiting == Waiting::Wait {
                    tell("waiting for you to decide there");
                }
                waiting
            }),
        )
    }

    fn session(&self) -> Result<&Session> {
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let address = self.address()?;
        let Found {
            credential,
            holder,
            scope,
        } = credentials::find(&address, self.token.clone())?;
        let session = Session {
            client: self.connect(address, credential)?,
            holder,
            saved_scope: scope,
        };
        Ok(self.session.get_or_init(|| session))
    }
}

pub(crate) fn parse_address(text: &str) -> Result<Address> {
    Ok(text
        .parse::<Address>()
        .map_err(|error| Failure::usage(error.to_string()))?)
}

/// Says on stderr, even with `--json` or `--quiet`, what a person must do for the command to go on.
pub(crate) fn tell(text: impl Display) {
    Printer::new(false, false).note(text);
}
