//! A request, in words that a person can judge.

use serde_json::Value;
use skillyard_page::Shown;
use skillyard_platform::token;

use super::request::Request;

const GIVES_ACCESS: &str =
    "This gives someone or something access. Go on only if you asked for it yourself.";
const SENDS_DATA: &str = "This decides where the tenant's events are sent. Check the address.";
const UNSEEN: &str = "This acts at once with your rights and may make code live. Its content is not reviewed on this page.";
const SECRET_FIELDS: [&str; 6] = [
    "client_secret",
    "secret",
    "credential",
    "private_key",
    "token",
    "value",
];
const HIDDEN: &str = "(hidden)";
const UNKNOWN: &str =
    "This page has no words for this request. Read it below, and decline if in doubt.";

pub(super) struct Words {
    pub summary: Shown,
    pub caution: Option<&'static str>,
    /// The query and the body, one value a row.
    pub fields: Vec<(Shown, Shown)>,
}

pub(super) fn describe(request: &Request) -> Words {
    let (summary, caution) = summary(request);
    let query = request.path.split_once('?').unwrap_or_default().1;
    let query = url::form_urlencoded::parse(query.as_bytes())
        .map(|(name, value)| (Shown::line(name), Shown::line(value)));
    let body = request.body.iter().filter_map(Value::as_object).flatten();
    // A decision's ids are shown as the proposals that they stand for.
    let is_decision = request.route() == ["decisions"];
    let body = body
        .filter(|(name, value)| !(value.is_null() || is_decision && *name != "comment"))
        .map(|(name, value)| (Shown::line(name), Shown::line(discreet(name, value))));
    Words {
        summary: Shown::line(summary),
        caution,
        fields: query.chain(body).collect(),
    }
}

/// The request as it will be sent, less the values of the fields that hold only a secret.
pub(super) fn exact(request: &Request) -> Shown {
    let body = request.body.clone().map(|mut body| {
        for name in SECRET_FIELDS {
            if let Some(secret) = body.get_mut(name).filter(|it| !it.is_null()) {
                *secret = HIDDEN.into();
            }
        }
        format!("\n\n{body:#}")
    });
    let Request { method, path, .. } = request;
    Shown::block(format!("{method} {path}{}", body.unwrap_or_default()))
}

fn summary(request: &Request) -> (String, Option<&'static str>) {
    let value = |name| request.body.as_ref().and_then(|body| body.get(name));
    let field = |name| value(name).map(text).unwrap_or_default();
    let plain = |summary: String| (summary, None);
    let access = |summary: String| (summary, Some(GIVES_ACCESS));
    match (&*request.method, &request.route()[..]) {
        ("POST", ["decisions"]) => plain(ruling(&field("ruling"))),
        ("POST", ["proposals", _, "comments"]) => plain("Comment on this proposal".into()),
        ("POST", ["proposals", _, verb @ ("approve" | "reject" | "withdraw")]) => {
            plain(ruling(verb))
        }
        ("POST", ["tokens"]) => {
            let clause = |name, words| match value(name) {
                None | Some(Value::Null) => String::new(),
                Some(id) => format!(", {words} {}", text(id)),
            };
            let what = match &*field("kind") {
                "human" => "that acts with your rights and never asks you to confirm".to_owned(),
                kind => format!("of the kind {kind}"),
            };
            let user = clause("user", "for the account");
            let agent = clause("agent", "bound to the agent");
            access(format!("Create a token {what}{user}{agent}"))
        }
        ("DELETE", ["tokens", id]) => plain(format!("Revoke the token {id}")),
        ("POST", ["links"]) => access(format!(
            "Create a link with which anyone reads the skills of {}, without signing in",
            field("scope")
        )),
        ("DELETE", ["links", id]) => plain(format!("Revoke the link {id}")),
        ("POST", ["tenants"]) => access(format!("Create the tenant {}", field("id"))),
        ("PATCH", ["tenants", tenant]) => access(format!("Suspend or resume the tenant {tenant}")),
        ("DELETE", ["tenants", tenant]) => plain(format!(
            "Erase the tenant {tenant} with all that it holds, for good"
        )),
        ("PUT", ["quotas", tenant]) => plain(format!("Set the quota of the tenant {tenant}")),
        ("POST", ["users"]) => access(format!("Create the user {}", field("id"))),
        ("PATCH", ["users", user]) => access(format!("Change the standing of the user {user}")),
        ("POST", ["users", user, "offboard"]) => access(format!(
            "Disable the user {user}, and hand on what they own"
        )),
        ("POST", ["users", user, "tokens"]) => access(format!("Create a token for {user}")),
        ("POST", ["handovers"]) => ("Hand one user's personal skills on".into(), Some(UNSEEN)),
        ("POST", ["projects"]) => plain(format!("Create the project {}", field("id"))),
        ("POST", ["agents"]) => plain(format!("Create the agent {}", field("id"))),
        ("PUT", ["projects", project, "members", user]) => access(format!(
            "Give {user} the role {} in the project {project}",
            field("role")
        )),
        ("DELETE", ["projects", project, "members", user]) => {
            plain(format!("Remove {user} from the project {project}"))
        }
        ("PUT", ["sign-in"]) => access(format!("Let people sign in through {}", field("issuer"))),
        ("DELETE", ["sign-in"]) => {
            plain("Turn sign-in off and sign everyone out, you included".into())
        }
        ("PUT", ["sign-in", "identities", user]) => access(format!(
            "Let the person {} sign in as {user}",
            field("subject")
        )),
        ("POST", ["keys", "rotate"]) => plain("Sign with a new key from now on".into()),
        ("PUT", ["switches"]) => plain(format!(
            "Change whether {} is enabled for {}",
            field("name"),
            field("level")
        )),
        ("PUT", ["policy"]) => plain("Change the tenant's rules for review".into()),
        ("DELETE", ["trusts", id]) => plain(format!("Stop trusting the workload {id}")),
        ("POST", ["trusts"]) => access("Let a workload in by its own identity".into()),
        ("DELETE", ["webhooks", id]) => plain(format!("Remove the webhook {id}")),
        ("POST", ["webhooks"]) => (format!("Send events to {}", field("url")), Some(SENDS_DATA)),
        ("POST", ["webhooks", id, "test"]) => {
            plain(format!("Send a test event to the webhook {id}"))
        }
        ("PUT", ["mirrors", id]) => plain(format!("Let the mirror {id} follow this source")),
        ("DELETE", ["mirrors", id]) => plain(format!(
            "Remove the mirror {id}, and take its skills out of use"
        )),
        ("POST", ["mirrors", id, "sync"]) => plain(format!("Sync the mirror {id}")),
        ("PUT", ["scanner"]) => (
            format!("Send every new version to {}", field("url")),
            Some(SENDS_DATA),
        ),
        ("DELETE", ["scanner"]) => {
            plain("Stop holding new versions for the tenant's scanner".into())
        }
        ("POST", ["scanner", "waivers"]) => {
            plain("Waive a finding, wherever that line stands".into())
        }
        ("DELETE", ["scanner", "waivers", id]) => plain(format!("Take back the waiver of {id}")),
        ("POST", ["scanner", "overrides"]) => {
            plain("Let a version past the tenant's scanner".into())
        }
        ("POST", ["signing-key", "rotate"]) => {
            plain("Sign activations with a new key from now on".into())
        }
        ("POST", ["recalls"]) => plain(format!(
            "Recall {}@{} from every scope that you administer",
            field("name"),
            field("version")
        )),
        ("POST", ["recalls", "lift"]) => plain(format!(
            "Lift the recall of {}@{}",
            field("name"),
            field("version")
        )),
        ("POST", ["recalls", "clear"]) => plain(format!(
            "Let another scope's {} be seen again",
            field("name")
        )),
        ("POST", ["purges"]) => plain(format!(
            "Erase the bytes of {}@{} for good",
            field("name"),
            field("version")
        )),
        ("PUT", ["providers", id]) => access(format!("Let projects run jobs on the provider {id}")),
        ("DELETE", ["providers", id]) => plain(format!("Remove the provider {id}")),
        (method, ["projects", project, rest @ ..])
            if let Some(words) = in_project(method, rest) =>
        {
            access(format!("{words}, in the project {project}"))
        }
        (_, route) if route.contains(&"skills") => ("Change a skill directly".into(), Some(UNSEEN)),
        _ => (
            format!("Send {} {}", request.method, request.path),
            Some(UNKNOWN),
        ),
    }
}

/// Each of these spends, or gives the use of, a team's machines or credentials.
fn in_project(method: &str, route: &[&str]) -> Option<String> {
    Some(match (method, route) {
        ("PUT", ["providers", id]) => format!("Let jobs run on the provider {id}"),
        ("DELETE", ["providers", id]) => format!("Stop using the provider {id}"),
        ("PUT", ["providers", id, "budgets", holder]) => {
            format!("Let {holder} run jobs on {id} without approval")
        }
        ("DELETE", ["providers", id, "budgets", holder]) => {
            format!("End the budget of {holder} on {id}")
        }
        ("PUT", ["compute", "quota"]) => "Set the limits on jobs".to_owned(),
        ("POST", ["jobs"]) => "Run this job".to_owned(),
        ("POST", ["jobs", id, "approve"]) => format!("Let the job {id} run"),
        ("POST", ["jobs", id, "cancel"]) => format!("Cancel the job {id}"),
        ("POST", ["jobs", id, "abandon"]) => format!("Give up on the job {id}"),
        ("POST", ["evaluations"]) => "Run evaluations, on code that may not be approved".to_owned(),
        ("PUT", ["secrets", name]) => format!("Set the secret {name}, or who gets it"),
        ("DELETE", ["secrets", name]) => format!("Remove the secret {name}"),
        ("PUT", ["endpoints", id]) => format!("Let members call the endpoint {id}"),
        ("DELETE", ["endpoints", id]) => format!("Remove the endpoint {id}"),
        _ => return None,
    })
}

fn ruling(verb: &str) -> String {
    match verb {
        "approve" => "Approve what follows, which makes it live",
        "reject" => "Reject what follows",
        "withdraw" => "Withdraw what follows",
        _ => "Make what follows your own change. It goes live if your role allows, and else waits for an administrator",
    }
    .into()
}

/// A page stays in the browser's history, and on the screen.
fn discreet(name: &str, value: &Value) -> String {
    let text = text(value);
    let has_password =
        url::Url::parse(text.trim_start_matches("git+")).is_ok_and(|url| url.password().is_some());
    match SECRET_FIELDS.contains(&name) || has_password || token::appears_in(&text) {
        true => HIDDEN.to_owned(),
        false => text,
    }
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}
