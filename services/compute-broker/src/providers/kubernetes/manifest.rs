//! The Job and the Secret of one task.
//!
//! Its pod runs three containers, one after another. Only the first and the last have the job's
//! credential, and only the second has its secrets and the user's image.

use base64::{Engine, prelude::BASE64_STANDARD};
use secrecy::ExposeSecret;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::{settings::Settings, stage::Stage};
use crate::providers::Task;

pub(super) const FETCH: &str = "fetch";
pub(super) const COMMAND: &str = "command";
pub(super) const DELIVER: &str = "deliver";
/// On the Job and its pod, with the Job's name.
pub(super) const LABEL: &str = "skillyard-job";

const FORMAT: &str = "1";
const ROOT: &str = "/skillyard";
const CREDENTIAL_KEY: &str = "credential";
/// What a pod has beyond its time-out, to pull images and move files.
const ALLOWANCE_SECONDS: u64 = 2 * 3600;
/// For a Job that no broker came back to remove.
const KEPT_SECONDS: u64 = 7 * 24 * 3600;
/// A node counts a pod's log with its scratch volume.
const LOG_MB: u64 = 32;

/// Hashed, since an id may be too long for a name, and tenants may share a namespace.
pub(super) fn name(task: &Task) -> String {
    let digest = Sha256::digest(format!("{}/{}", task.tenant, task.id));
    format!("skillyard-{}", hex::encode(&digest[..16]))
}

/// Suspended, so that it has no pod until it is started. `url` is the base of the pod's routes.
pub(super) fn job(settings: &Settings, task: &Task, url: &str, stage: &Stage) -> Value {
    let name = name(task);
    let labels = json!({ LABEL: name, "app.kubernetes.io/managed-by": "skillyard" });
    let pull_secrets = settings.image_pull_secrets.iter();
    let pull_secrets: Value = pull_secrets.map(|name| json!({ "name": name })).collect();
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": name,
            "labels": labels,
            "annotations": {
                "skillyard-format": FORMAT,
                "skillyard-project": task.project,
                "skillyard-id": task.id,
                Stage::ANNOTATION: stage.text(),
            },
        },
        "spec": {
            "suspend": true,
            "backoffLimit": 0,
            "podReplacementPolicy": "Failed",
            "ttlSecondsAfterFinished": KEPT_SECONDS,
            "template": {
                "metadata": {
                    "labels": labels,
                    "annotations": { "kubectl.kubernetes.io/default-container": COMMAND },
                },
                "spec": {
                    "restartPolicy": "Never",
                    // A pod's deadline, unlike a Job's, counts from when a node takes it.
                    "activeDeadlineSeconds": task.timeout.as_secs() + ALLOWANCE_SECONDS,
                    "terminationGracePeriodSeconds": 10,
                    "automountServiceAccountToken": false,
                    "enableServiceLinks": false,
                    "nodeSelector": settings.node_selector,
                    "tolerations": settings.tolerations,
                    "runtimeClassName": settings.runtime_class,
                    "imagePullSecrets": pull_secrets,
                    "securityContext": {
                        "runAsNonRoot": true,
                        "runAsUser": settings.run_as_user,
                        "runAsGroup": settings.run_as_user,
                        "fsGroup": settings.run_as_user,
                        "seccompProfile": { "type": "RuntimeDefault" },
                    },
                    "initContainers": [helper(settings, task, url, FETCH), command(settings, task)],
                    "containers": [helper(settings, task, url, DELIVER)],
                    "volumes": [
                        { "name": "scratch", "emptyDir": { "sizeLimit": mebibytes(settings.scratch_mb.into()) } },
                        { "name": "shm", "emptyDir": { "medium": "Memory", "sizeLimit": mebibytes(task.resources.memory_mb) } },
                    ],
                },
            },
        },
    })
}

/// It goes when `job`, as the API server returned it, goes.
pub(super) fn secret(task: &Task, job: &Value, credential: &str) -> Value {
    let secrets = task.secrets.iter();
    let data: Map<_, _> = secrets
        .map(|(name, value)| (secret_key(name), value.expose_secret()))
        .chain([(CREDENTIAL_KEY.to_owned(), credential)])
        .map(|(key, value)| (key, BASE64_STANDARD.encode(value).into()))
        .collect();
    let name = name(task);
    let owner = json!({ "apiVersion": "batch/v1", "kind": "Job", "name": name, "uid": job["metadata"]["uid"] });
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": { "name": name, "ownerReferences": [owner] },
        "immutable": true,
        "data": data,
    })
}

fn helper(settings: &Settings, task: &Task, url: &str, step: &str) -> Value {
    let resources = json!({ "cpu": "1", "memory": "256Mi" });
    json!({
        "name": step,
        "image": settings.helper_image,
        "command": ["skillyard", "job-pod", step, literal(url)],
        "workingDir": ROOT,
        "env": [from_secret(task, "SKILLYARD_JOB_CREDENTIAL", CREDENTIAL_KEY), no_gpus()],
        "resources": { "requests": resources, "limits": resources },
        "securityContext": confinement(),
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{ "name": "scratch", "mountPath": ROOT, "readOnly": step == DELIVER }],
    })
}

fn command(settings: &Settings, task: &Task) -> Value {
    let (program, seconds) = (format!("{ROOT}/bin/skillyard"), task.timeout.as_secs());
    let plain = |name, value: &str| json!({ "name": name, "value": literal(value) });
    let mut env = vec![
        plain("SKILLYARD_JOB", task.id.as_str()),
        plain("PYTHONPATH", &format!("{ROOT}/skills")),
        plain("HOME", "/tmp"),
    ];
    if let Some(folder) = &task.skill_folder {
        let folder = format!("{ROOT}/skills/{folder}");
        env.push(plain("SKILLYARD_SKILL_DIR", &folder));
    }
    let names = task.secrets.iter().map(|(name, _)| name);
    env.extend(names.map(|name| from_secret(task, name, &secret_key(name))));
    let mut resources = json!({
        "cpu": task.resources.cpus.to_string(),
        "memory": mebibytes(task.resources.memory_mb),
        "ephemeral-storage": mebibytes(u64::from(settings.scratch_mb) + LOG_MB),
    });
    match task.resources.gpus {
        0 => env.push(no_gpus()),
        gpus => resources["nvidia.com/gpu"] = gpus.to_string().into(),
    }
    json!({
        "name": COMMAND,
        "image": task.image.as_ref().unwrap_or(&settings.image),
        "command": [program, "job-pod", "run", "--timeout-s", seconds.to_string(), "--"],
        "args": task.command.iter().map(|word| literal(word)).collect::<Value>(),
        "workingDir": format!("{ROOT}/work"),
        "env": env,
        "resources": { "requests": resources, "limits": resources },
        "securityContext": confinement(),
        "volumeMounts": [
            { "name": "scratch", "mountPath": ROOT, "readOnly": true },
            { "name": "scratch", "mountPath": format!("{ROOT}/work"), "subPath": "work" },
            { "name": "scratch", "mountPath": "/tmp", "subPath": "tmp" },
            { "name": "shm", "mountPath": "/dev/shm" },
        ],
    })
}

fn confinement() -> Value {
    json!({
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "capabilities": { "drop": ["ALL"] },
    })
}

/// CUDA's images set this to `all`, which gives every GPU of a node to a pod that asked for none.
fn no_gpus() -> Value {
    json!({ "name": "NVIDIA_VISIBLE_DEVICES", "value": "void" })
}

fn from_secret(task: &Task, variable: &str, key: &str) -> Value {
    json!({ "name": variable, "valueFrom": { "secretKeyRef": { "name": name(task), "key": key } } })
}

fn secret_key(variable: &str) -> String {
    format!("env.{variable}")
}

/// A kubelet replaces `$(NAME)` with that variable, and `$$` with `$`.
fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

fn mebibytes(count: u64) -> String {
    format!("{count}Mi")
}
