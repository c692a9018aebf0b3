//! What to type to get a skill, for each agent and client.

use skillyard_api::{GitRepository, Summary};
use skillyard_domain::{ItemName, Scope};
use skillyard_installer::AGENTS;

use crate::{paths, visit::Visit};

pub(super) struct Way {
    pub label: String,
    /// It is another program's, and not a target of our command line.
    pub is_client: bool,
    pub commands: String,
    pub note: String,
}

fn word(text: impl ToString) -> String {
    // Only a NUL cannot be quoted, and no name or address holds one.
    shlex::try_quote(&text.to_string())
        .map(String::from)
        .unwrap_or_default()
}

pub(super) fn ways(visit: &Visit, skill: &Summary) -> Vec<Way> {
    let scope = &skill.scope;
    let install = match &skill.name {
        ItemName::Skill(name) => format!("skillyard install {}", word(format!("{scope}/{name}"))),
        ItemName::Collection(id) => format!(
            "skillyard install --collection {} --scope {scope}",
            word(id)
        ),
    };
    let own = |label: &str, commands| Way {
        label: label.to_owned(),
        is_client: false,
        commands,
        note: String::new(),
    };
    let agents = AGENTS
        .iter()
        .map(|it| own(it.name, format!("{install} --target {}", it.name)));
    let mut ways = vec![own("The agent on this machine", install.clone())];
    ways.extend(agents.chain(clients(visit, skill)));
    ways
}

fn clients(visit: &Visit, skill: &Summary) -> Vec<Way> {
    let (scope, url) = (&skill.scope, visit.public_url());
    let client = |label, commands, note: &str| Way {
        label,
        is_client: true,
        commands,
        note: note.to_owned(),
    };
    let repository = GitRepository(scope.clone());
    let by_git = repository.clients(&word(format!("{url}/git/{repository}")));
    let by_git = by_git.into_iter().map(|(name, note, commands)| {
        let commands = format!(
            "skillyard git-credential setup --scope {scope}\n{}",
            commands.join("\n")
        );
        client(format!("{name}, by git"), commands, note)
    });
    let hub = match scope {
        Scope::Project(_) | Scope::Agent(_) | Scope::Mirror(_) => {
            scope.to_string().replace(':', "s/")
        }
        single => single.to_string(),
    };
    let clawhub = format!(
        "CLAWHUB_DISABLE_TELEMETRY=1 CLAWHUB_SITE={} CLAWHUB_REGISTRY={} clawhub install {}",
        word(url),
        word(format!("{url}/clawhub/{hub}")),
        skill.name.bare().portable(),
    );
    let clawhub = client(
        "clawhub".to_owned(),
        clawhub,
        "run `clawhub login` first, with the same variables",
    );
    let mcp = format!(
        "{url}/mcp{}",
        paths::query([("scope", Some(scope.to_string()))])
    );
    let mcp = client(
        "Any MCP client".to_owned(),
        mcp,
        "send an agent token as the bearer token",
    );
    by_git
        .chain((!skill.name.is_collection()).then_some(clawhub))
        .chain([mcp])
        .collect()
}
