//! How far brokers have taken a Job. It is kept on the Job, and changed by compare-and-swap.

use serde_json::{Value, json};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Stage {
    Staged,
    Started,
    /// Cancelled before it was started, so it never has a pod.
    Withdrawn,
    Cancelled,
    /// Stopped for an image that cannot be had, with the kubelet's reason.
    Abandoned(String),
}

const ABANDONED: &str = "abandoned: ";

impl Stage {
    pub const ANNOTATION: &str = "skillyard-stage";

    pub fn of(job: &Value) -> Self {
        let text = job["metadata"]["annotations"][Self::ANNOTATION].as_str();
        let text = text.unwrap_or_default();
        if let Some(reason) = text.strip_prefix(ABANDONED) {
            return Self::Abandoned(reason.to_owned());
        }
        let mut others = [Self::Staged, Self::Withdrawn, Self::Cancelled].into_iter();
        others
            .find(|stage| stage.text() == text)
            .unwrap_or(Self::Started)
    }

    pub fn text(&self) -> String {
        match self {
            Self::Staged => "staged".into(),
            Self::Started => "started".into(),
            Self::Withdrawn => "withdrawn".into(),
            Self::Cancelled => "cancelled".into(),
            Self::Abandoned(reason) => format!("{ABANDONED}{reason}"),
        }
    }

    /// The stage that a Job must be in to come to this one.
    pub fn previous(&self) -> Self {
        match self {
            Self::Staged | Self::Started | Self::Withdrawn => Self::Staged,
            Self::Cancelled | Self::Abandoned(_) => Self::Started,
        }
    }

    /// The patch that brings a Job here.
    pub fn patch(&self) -> Value {
        let path = format!("/metadata/annotations/{}", Self::ANNOTATION);
        let set = |path: &str, value: Value| json!({ "op": "add", "path": path, "value": value });
        let effect = match self {
            Self::Staged | Self::Withdrawn => set("/spec/suspend", true.into()),
            Self::Started => set("/spec/suspend", false.into()),
            // Past its deadline a Job loses its pod and fails for good, but stays to say so.
            Self::Cancelled | Self::Abandoned(_) => set("/spec/activeDeadlineSeconds", 1.into()),
        };
        let test = json!({ "op": "test", "path": path, "value": self.previous().text() });
        json!([test, set(&path, self.text().into()), effect])
    }
}
