//! What the status of a Job and of its pod say of the job.

use serde_json::Value;
use skillyard_api::PodEnd;
use time::{Duration, OffsetDateTime, format_description::well_known::Rfc3339};

use super::{
    api::excerpt,
    manifest::{COMMAND, DELIVER, FETCH},
    stage::Stage,
};
use crate::providers::{End, Observation};

/// How long a pod may outstay its deletion before its node counts as silent.
const OVERDUE: Duration = Duration::minutes(1);

pub(super) enum Reading {
    Seen(Observation),
    /// Started, and its controller has made no pod.
    NoPod,
    /// The pod will not get its image, but waits until it is stopped.
    Hopeless(String),
    NodeSilent,
    /// Neither a Job nor a live pod.
    Absent,
}

pub(super) fn read(job: Option<&Value>, pods: &[Value], patience: Duration) -> Reading {
    let stage = job.map(Stage::of);
    let is_over = |pod: &Value| matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed");
    if let Some(pod) = pods.iter().find(|pod| !is_over(pod)) {
        return of_live(pod, patience);
    }
    let ended = |end| Reading::Seen(Observation::Ended(end));
    let (Some(job), Some(stage)) = (job, stage) else {
        return Reading::Absent;
    };
    let is_finished = ["Complete", "Failed"]
        .iter()
        .any(|kind| condition(job, kind)["status"] == "True");
    match (stage, pods.first()) {
        (Stage::Staged, _) => Reading::Seen(Observation::NotStarted),
        (Stage::Withdrawn, _) => ended(End::Cancelled),
        (_, Some(pod)) if pod["status"]["phase"] == "Succeeded" => ended(of_ended(pod)),
        (Stage::Started, Some(pod)) => ended(of_ended(pod)),
        (Stage::Started, None) if !is_finished => Reading::NoPod,
        (Stage::Started, None) => ended(failed("lost", "its pod was deleted from the cluster")),
        // Until then its controller may still be making the pod.
        (_, None) if !is_finished => {
            Reading::Seen(Observation::Waiting(Some("it is stopping".into())))
        }
        (Stage::Cancelled, _) => ended(End::Cancelled),
        (Stage::Abandoned(reason), _) => ended(failed("image_unavailable", reason)),
    }
}

/// Whether the pod has a log of the command.
pub(super) fn has_begun(pod: &Value) -> bool {
    let state = state_of(pod, COMMAND);
    state["running"].is_object() || state["terminated"].is_object()
}

fn of_live(pod: &Value, patience: Duration) -> Reading {
    let deleted = age(&pod["metadata"]["deletionTimestamp"]);
    if pod["status"]["phase"] == "Unknown" || deleted.is_some_and(|age| age > OVERDUE) {
        return Reading::NodeSilent;
    }
    if has_begun(pod) {
        return Reading::Seen(Observation::Running);
    }
    let waiting = |reason| Reading::Seen(Observation::Waiting(reason));
    for container in [FETCH, COMMAND] {
        let state = state_of(pod, container);
        if state["running"].is_object() {
            return waiting(Some("its inputs are being fetched".into()));
        }
        let (reason, why) = (text(&state["waiting"]["reason"]), said(&state["waiting"]));
        let no_image = format!("its image cannot be pulled: {why}");
        let is_late = age(&pod["status"]["startTime"]).is_some_and(|age| age >= patience);
        match reason {
            "" | "PodInitializing" => {}
            "ErrImagePull" | "ImagePullBackOff" if !is_late => return waiting(Some(no_image)),
            "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull" => {
                return Reading::Hopeless(no_image);
            }
            _ => return waiting(Some(why)),
        }
    }
    let scheduled = condition(pod, "PodScheduled");
    waiting((scheduled["status"] == "False").then(|| said(scheduled)))
}

fn of_ended(pod: &Value) -> End {
    let status = &pod["status"];
    let why = said(status);
    match text(&status["reason"]) {
        "" => {}
        "DeadlineExceeded" => return End::TimedOut,
        "Evicted" if ["ephemeral", "EmptyDir"].iter().any(|it| why.contains(it)) => {
            return failed("disk_full", format!("its disk is full: {why}"));
        }
        _ => return failed("lost", format!("its node ended its pod: {why}")),
    }
    let disruption = condition(pod, "DisruptionTarget");
    if status["phase"] == "Failed" && disruption["status"] == "True" {
        let why = said(disruption);
        return failed("lost", format!("the cluster took its pod away: {why}"));
    }
    if status["phase"] == "Failed" && pod["metadata"]["deletionTimestamp"].is_string() {
        return failed("lost", "its pod was deleted from the cluster");
    }
    let end_of = |container| &state_of(pod, container)["terminated"];
    let (fetch, command, deliver) = (end_of(FETCH), end_of(COMMAND), end_of(DELIVER));
    if fetch["exitCode"] != 0 {
        let message = format!("its inputs were not fetched: {}", said(fetch));
        return failed("staging_failed", message);
    }
    if command["reason"] == "OOMKilled" {
        return failed("out_of_memory", "it went over its memory, and was killed");
    }
    let report = serde_json::from_str(text(&command["message"])).ok();
    match report.filter(|_| command["exitCode"] == 0) {
        None => failed(
            "container_failed",
            format!(
                "its container ended with {} and no result; its image must be able to run the \
                 helper image's `skillyard`: {}",
                command["exitCode"],
                said(command)
            ),
        ),
        Some(PodEnd::TimedOut) => End::TimedOut,
        Some(PodEnd::Exited(0)) if deliver["exitCode"] != 0 => {
            let message = format!("its outputs were not delivered: {}", said(deliver));
            failed("outputs_unverified", message)
        }
        Some(PodEnd::Exited(code)) => End::Exited(code),
    }
}

pub(super) fn failed(code: &'static str, message: impl Into<String>) -> End {
    let message = message.into();
    End::Failed { code, message }
}

/// The reason and the message of a state, a condition or an event.
pub(super) fn said(about: &Value) -> String {
    let parts = [text(&about["reason"]), text(&about["message"])];
    let parts: Vec<_> = parts.into_iter().filter(|it| !it.is_empty()).collect();
    excerpt(&parts.join(": "))
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn state_of<'a>(pod: &'a Value, container: &str) -> &'a Value {
    let lists = ["initContainerStatuses", "containerStatuses"];
    let mut all = lists.iter().flat_map(|list| items(&pod["status"][list]));
    let found = all.find(|status| status["name"] == container);
    found.map_or(&Value::Null, |status| &status["state"])
}

fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    let mut all = items(&object["status"]["conditions"]).iter();
    all.find(|it| it["type"] == kind).unwrap_or(&Value::Null)
}

fn age(timestamp: &Value) -> Option<Duration> {
    let then = OffsetDateTime::parse(timestamp.as_str()?, &Rfc3339).ok()?;
    Some(OffsetDateTime::now_utc() - then)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
