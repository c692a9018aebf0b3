//! Providers' token formats, and telling a real one from an example.

use skillyard_api::Severity;

use crate::rule::{Hit, Rule};

/// A row is its id, what it is, its judge, the literals that every match holds one of, and its
/// pattern, whose first group is the random part.
macro_rules! formats {
    ($($id:literal, $what:literal, $judge:ident, [$($trigger:literal),+], $pattern:literal;)+) => {
        &[$(Rule {
            id: $id,
            message: concat!("holds what looks like ", $what),
            triggers: &[$($trigger),+],
            pattern: concat!("(?-u)", $pattern),
            judge: $judge,
        }),+]
    };
}

/// Those that can refuse a version.
#[rustfmt::skip]
pub(crate) const SURE: &[Rule] = formats! {
    "skillyard_token", "a Skillyard token or link secret", sure, [b"sky_"], r"\bsky_[\w.-]+?_([0-9a-f]{40})\b";
    "private_key", "a private key", key_block, [b"PRIVATE KEY"], r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn])+((?:[A-Za-z0-9+/=]{16,}(?:\s|\\[rn])*)+)";
    "age_key", "an age secret key", sure, [b"AGE-SECRET-KEY-1"], r"AGE-SECRET-KEY-1([0-9A-Z]{58})\b";
    "anthropic_key", "an Anthropic API key", sure, [b"sk-ant-"], r"\bsk-ant-[a-z]+\d\d-([\w-]{80,})";
    "aws_access_key", "an AWS access key id", sure, [b"AKIA", b"ASIA"], r"\bA[KS]IA([A-Z2-7]{16})\b";
    "aws_secret_key", "an AWS secret access key", sure, [b"secret_access_key"], r#"(?i:secret_access_key)["']?[ \t]*[=:][ \t]*["']?([A-Za-z0-9+/]{40})(?:[^A-Za-z0-9+/]|$)"#;
    "azure_storage_key", "an Azure storage account key", sure, [b"AccountKey="], r"AccountKey=([A-Za-z0-9+/]{86})==";
    "databricks_token", "a Databricks token", sure, [b"dapi"], r"\bdapi([0-9a-f]{32})\b";
    "digitalocean_token", "a DigitalOcean token", sure, [b"_v1_"], r"\bdo[opr]_v1_([0-9a-f]{64})\b";
    "docker_token", "a Docker access token", sure, [b"dckr_"], r"\bdckr_[op]at_([\w-]{27,})";
    "github_token", "a GitHub token", sure, [b"ghp_", b"gho_", b"ghu_", b"ghs_", b"ghr_", b"github_pat_"], r"\b(?:gh[pousr]|github_pat_[A-Za-z0-9]{22})_([A-Za-z0-9]{36,})";
    "gitlab_token", "a GitLab token", sure, [b"glpat-", b"gldt-", b"glrt-"], r"\bgl(?:pat|dt|rt)-([\w-]{20,})";
    "google_oauth_secret", "a Google OAuth client secret", sure, [b"GOCSPX-"], r"\bGOCSPX-([\w-]{28})";
    "groq_key", "a Groq API key", sure, [b"gsk_"], r"\bgsk_([A-Za-z0-9]{52})\b";
    "hugging_face_token", "a Hugging Face token", sure, [b"hf_"], r"\bhf_([A-Za-z0-9]{34})\b";
    "linear_key", "a Linear API key", sure, [b"lin_api_"], r"\blin_api_([A-Za-z0-9]{40})\b";
    "npm_token", "an npm token", sure, [b"npm_"], r"\bnpm_([A-Za-z0-9]{36})\b";
    "nvidia_key", "an NVIDIA API key", sure, [b"nvapi-"], r"\bnvapi-([\w-]{60,})";
    "openai_key", "an OpenAI API key", sure, [b"T3BlbkFJ"], r"\bsk-([\w-]{20,}T3BlbkFJ[\w-]{20,})";
    "openrouter_key", "an OpenRouter API key", sure, [b"sk-or-v1-"], r"\bsk-or-v1-([0-9a-f]{64})\b";
    "pypi_token", "a PyPI token", sure, [b"pypi-AgE"], r"\bpypi-AgE([\w-]{70,})";
    "sendgrid_key", "a SendGrid API key", sure, [b"SG."], r"\bSG\.[\w-]{22}\.([\w-]{43})";
    "shopify_token", "a Shopify token", sure, [b"shpat_", b"shpss_"], r"\bshp(?:at|ss)_([0-9a-f]{32})\b";
    "slack_token", "a Slack token", sure, [b"xox"], r"\bxox[abpr]-(?:\d{8,}-){2,3}([A-Za-z0-9]{24,})";
    "slack_webhook", "a Slack webhook URL", sure, [b"hooks.slack."], r"hooks\.slack\.com/services/T\w+/B\w+/([A-Za-z0-9]{24})";
    "stripe_key", "a live Stripe key", sure, [b"k_live_"], r"\b[sr]k_live_([A-Za-z0-9]{24,})";
    "vault_token", "a Vault token", sure, [b"hvs."], r"\bhvs\.([\w-]{90,})";
};

/// Formats that are often public on purpose, or too loose to be sure of.
#[rustfmt::skip]
pub(crate) const LIKELY: &[Rule] = formats! {
    "google_api_key", "a Google API key", likely, [b"AIza"], r"\bAIza([\w-]{35})";
    "json_web_token", "a signed token (JWT)", likely, [b".eyJ"], r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.([\w-]{40,})";
    "url_password", "a password in a URL", likely, [b"://"], r"://[\w.%-]+:([\w.%+~!-]{12,})@";
    "assigned_secret", "a key or password given to a variable", likely, [b"api_key", b"api-key", b"apikey", b"secret", b"token", b"password"], r#"(?i:api[_-]?key|secret(?:_key)?|token|password)["']?[ \t]*[=:][ \t]*["']([\w+/=-]{24,})["']"#;
};

/// Each is long enough that a random token all but never holds it.
const PLACEHOLDERS: &[&str] = &[
    "example",
    "xxxxxx",
    "placeholder",
    "redacted",
    "changeme",
    "your_",
    "your-",
    "yourkey",
    "yourtoken",
    "_here",
    "-here",
];

/// How keys that their providers print in documentation start.
const DOCUMENTED: &[&str] = &[
    // Azure's storage emulator.
    "Eby8vdM02xNOcqFl",
    // GitHub's OAuth guides.
    "16C7e42F292c6912",
    // The usual sample JWT.
    "SflKxwRJSMeKKF2Q",
];

fn sure(hit: &Hit<'_>) -> Option<Severity> {
    // A peptide can spell an AWS key id, but has no digits. A few real ids have none either.
    let is_letters = hit.group.iter().all(u8::is_ascii_uppercase);
    is_random(hit.group).then_some(if is_letters {
        Severity::Warning
    } else {
        Severity::Blocking
    })
}

fn likely(hit: &Hit<'_>) -> Option<Severity> {
    let has_digit = hit.group.iter().any(u8::is_ascii_digit);
    let is_constant = hit.group.contains(&b'_') && !hit.group.iter().any(u8::is_ascii_lowercase);
    (has_digit && !is_constant && is_random(hit.group)).then_some(Severity::Warning)
}

/// A real key has long runs of padding, so only its variety counts.
fn key_block(hit: &Hit<'_>) -> Option<Severity> {
    let is_whole = hit.group.trim_ascii_end().len() >= 64 && !hit.after().starts_with(b"...");
    (is_whole && entropy(hit.group) > 4.0).then_some(Severity::Blocking)
}

fn is_random(secret: &[u8]) -> bool {
    let text = String::from_utf8_lossy(secret);
    let lower = text.to_ascii_lowercase();
    let steps = secret.windows(2);
    let counted = steps.filter(|pair| pair[1].wrapping_sub(pair[0]) <= 1);
    // Under half of its letters repeat the one before or count up from it, as in `abc123`.
    counted.count() * 2 < secret.len()
        && entropy(secret) > 2.8
        && !PLACEHOLDERS.iter().any(|word| lower.contains(word))
        && !DOCUMENTED.iter().any(|start| text.starts_with(start))
}

/// Shannon's, in bits a byte.
fn entropy(bytes: &[u8]) -> f64 {
    let mut counts = [0_u32; 256];
    for &byte in bytes {
        counts[usize::from(byte)] += 1;
    }
    let present = counts.iter().filter(|&&count| count > 0);
    let shares = present.map(|&count| f64::from(count) / bytes.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}
