//! A version in the shapes that OpenAI4S's clients read.

use skillyard_api::{
    Capabilities, Gate, NetworkCapability, NetworkLabel, Place, Readiness, Review, Sidecar,
    VersionManifest,
};
use skillyard_catalog::Content;
use skillyard_domain::{ItemName, Scope};
use skillyard_skill::{DOCUMENT, Digest, Inspection, KERNEL, Unprobed};

const UNKNOWN: &str = "unknown";

pub(crate) fn place(scope: &Scope) -> Place {
    let text = scope.to_string();
    let (kind, id) = text.split_once(':').unwrap_or((&text, ""));
    Place {
        scope: kind.to_owned(),
        scope_id: id.to_owned(),
    }
}

pub(crate) fn manifest(name: &ItemName, scope: &Scope, content: &Content) -> VersionManifest {
    let kernel = content.files.get(KERNEL);
    VersionManifest {
        schema_version: 1,
        name: name.clone(),
        slug: name.bare().folder(),
        origin: "user".to_owned(),
        distribution_scope: place(scope).scope,
        document_sha256: content.files.get(DOCUMENT).map(|file| file.sha256),
        sidecar: Sidecar {
            present: kernel.is_some(),
            sha256: kernel.map(|file| file.sha256),
            size: kernel.map_or(0, |file| file.size),
            gate: Gate {
                ok: content.gate_error.is_none(),
                error: content.gate_error.clone(),
            },
        },
        files: content.files.clone(),
    }
}

pub(crate) fn review(inspection: &Inspection) -> Review {
    let declared = inspection.network.as_ref();
    let (mode, label) = match declared.map(|network| network.mode.as_str()) {
        Some(mode @ "none") => (mode, "no_network"),
        Some(mode @ "host_only") => (mode, "host_only"),
        Some(mode @ "raw_required") => (mode, "raw_required_blocked"),
        _ => (UNKNOWN, UNKNOWN),
    };
    let domains = declared
        .map(|network| network.domains.clone())
        .unwrap_or_default();
    let explicit = mode != UNKNOWN;
    let verdict = inspection.traits.needs.judge(&Unprobed);
    Review {
        warnings: inspection
            .warnings
            .iter()
            .map(ToString::to_string)
            .collect(),
        capabilities: Capabilities {
            network: NetworkCapability {
                digest: Digest::of(format!("{mode}\n{}", domains.join("\n")).as_bytes())
                    .to_string(),
                mode: mode.to_owned(),
                domains,
                declaration: if explicit { "declared" } else { UNKNOWN }.to_owned(),
                source: if declared.is_some() {
                    "frontmatter"
                } else {
                    "missing"
                }
                .to_owned(),
                explicit,
                ui: NetworkLabel {
                    state: label.to_owned(),
                },
            },
        },
        readiness: Readiness {
            state: verdict.state.to_string(),
            ready: verdict.is_ready(),
            missing: verdict.missing,
            unverifiable: verdict.unverifiable,
            blocked_on: verdict.blocked_on,
            checked_locally: false,
            probed: false,
        },
        requirements: inspection.traits.needs.requirements.clone(),
    }
}
