//! Jobs as Kubernetes Jobs, each with one pod.

mod api;
mod manifest;
mod routes;
mod settings;
mod stage;
mod status;

use std::{sync::Arc, time::Duration};

use actix_web::web::Data;
use api::{Api, unless};
use async_trait::async_trait;
use bytes::Bytes;
use manifest::{COMMAND, LABEL};
use reqwest::StatusCode;
pub(crate) use routes::routes;
use serde_json::{Value, json};
use settings::{Invalid, Settings};
use skillyard_api::Resources;
use skillyard_domain::ProjectId;
use skillyard_platform::{ApiError, ApiResult, Platform};
use stage::Stage;
use status::{Reading, items};

use super::{Observation, Opening, Provider, ProviderError, Task};

const POLL: Duration = Duration::from_secs(1);
const GONE: &str = "its Job was deleted, or the provider now names another cluster or namespace";

/// All that the token needs in a namespace, as group, resource, subresource and verb.
const RIGHTS: [[&str; 4]; 8] = [
    ["batch", "jobs", "", "create"],
    ["batch", "jobs", "", "get"],
    ["batch", "jobs", "", "patch"],
    ["batch", "jobs", "", "delete"],
    ["", "secrets", "", "create"],
    ["", "pods", "", "list"],
    ["", "pods", "log", "get"],
    ["", "events", "", "list"],
];

struct Kubernetes {
    platform: Data<Platform>,
    api: Api,
    settings: Settings,
}

/// Where one task's objects are in the API.
struct Place {
    name: String,
    core: String,
    jobs: String,
}

pub(super) fn open(opening: Opening<'_>) -> ApiResult<Arc<dyn Provider>> {
    let platform = Data::clone(&opening.broker.platform);
    let settings = Settings::read(opening.settings, opening.projects);
    let settings = settings.map_err(ApiError::bad_request)?;
    let api = Api::new(&platform.outbound, &settings);
    let api =
        api.map_err(|_| ApiError::bad_request(Invalid::Field("ca", "certificates in PEM")))?;
    Ok(Arc::new(Kubernetes {
        platform,
        api,
        settings,
    }))
}

impl Place {
    fn job(&self) -> String {
        format!("{}/{}", self.jobs, self.name)
    }
}

impl Kubernetes {
    fn namespace(&self, project: &ProjectId) -> Result<&str, ProviderError> {
        let namespace = self.settings.namespaces.get(project);
        namespace
            .map(String::as_str)
            .ok_or_else(|| refused(Invalid::NoNamespace(project.clone()).to_string()))
    }

    fn place(&self, task: &Task) -> Result<Place, ProviderError> {
        let namespace = self.namespace(&task.project)?;
        Ok(Place {
            name: manifest::name(task),
            core: format!("/api/v1/namespaces/{namespace}"),
            jobs: format!("/apis/batch/v1/namespaces/{namespace}/jobs"),
        })
    }

    async fn job(&self, place: &Place) -> Result<Option<Value>, api::Error> {
        unless(StatusCode::NOT_FOUND, self.api.get(&place.job()).await)
    }

    async fn pods(&self, place: &Place) -> Result<Value, api::Error> {
        let path = format!("{}/pods?labelSelector={LABEL}%3D{}", place.core, place.name);
        Ok(self.api.get(&path).await?["items"].clone())
    }

    /// The task's Job, made in that stage unless it exists.
    async fn ensure(&self, place: &Place, task: &Task, stage: Stage) -> Result<Value, api::Error> {
        let broker = self.settings.broker_url.as_deref();
        let url = routes::url(broker.unwrap_or(self.platform.public_url.as_str()), task);
        let job = manifest::job(&self.settings, task, &url, &stage);
        match unless(
            StatusCode::CONFLICT,
            self.api.create(&place.jobs, &job).await,
        )? {
            Some(job) => Ok(job),
            None => self.api.get(&place.job()).await,
        }
    }

    /// Brings the Job to that stage, unless it has left the one before or is gone.
    async fn advance(&self, place: &Place, stage: Stage) -> Result<(), api::Error> {
        let patched = self.api.patch(&place.job(), &stage.patch()).await;
        match unless(StatusCode::NOT_FOUND, patched) {
            // A patch that the cluster's policy refuses gets the same status.
            Err(error) if error.is(StatusCode::UNPROCESSABLE_ENTITY) => {
                let now = self.job(place).await?.map(|job| Stage::of(&job));
                match now == Some(stage.previous()) {
                    true => Err(error),
                    false => Ok(()),
                }
            }
            other => other.map(drop),
        }
    }

    /// Why the Job's controller could not make its pod, such as a quota. Only events tell.
    async fn hindrance(&self, place: &Place) -> Option<String> {
        let (core, name) = (&place.core, &place.name);
        let selector = format!("involvedObject.name%3D{name},reason%3DFailedCreate");
        let path = format!("{core}/events?limit=20&fieldSelector={selector}");
        let events = self.api.get(&path).await.ok()?;
        items(&events["items"]).last().map(status::said)
    }
}

#[async_trait]
impl Provider for Kubernetes {
    fn public_settings(&self) -> Value {
        json!(self.settings)
    }

    fn refusal(&self, project: &ProjectId, _: Resources, image: Option<&str>) -> Option<String> {
        if image.is_some_and(|image| !self.settings.allows(image)) {
            return Some("that image is not among its allowed images".into());
        }
        self.namespace(project).err().map(|why| why.to_string())
    }

    async fn probe(&self, project: &ProjectId) -> Result<String, ProviderError> {
        let namespace = self.namespace(project)?;
        let version = self.api.get("/version").await?;
        let mut missing = Vec::new();
        for [group, resource, subresource, verb] in RIGHTS {
            let review = json!({ "spec": { "resourceAttributes": {
                "namespace": namespace, "group": group, "resource": resource,
                "subresource": subresource, "verb": verb,
            } } });
            let path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
            if self.api.create(path, &review).await?["status"]["allowed"] != true {
                let right = format!("{verb} {resource}/{subresource}");
                missing.push(right.trim_end_matches('/').to_owned());
            }
        }
        if !missing.is_empty() {
            let missing = missing.join(", ");
            return Err(refused(format!(
                "in `{namespace}` the token may not {missing}"
            )));
        }
        let version = api::excerpt(version["gitVersion"].as_str().unwrap_or_default());
        Ok(format!("Kubernetes {version}, namespace `{namespace}`"))
    }

    /// The payload itself is fetched by the pod.
    async fn stage(&self, task: &Task) -> Result<(), ProviderError> {
        let place = self.place(task)?;
        let job = self.ensure(&place, task, Stage::Staged).await;
        let job = job.map_err(api::Error::at_creation)?;
        if Stage::of(&job) != Stage::Staged {
            return Ok(());
        }
        let credential = routes::credential(&self.platform, task).map_err(unavailable)?;
        let (path, secret) = (
            format!("{}/secrets", place.core),
            manifest::secret(task, &job, &credential),
        );
        let created = unless(StatusCode::CONFLICT, self.api.create(&path, &secret).await);
        created.map(drop).map_err(api::Error::at_creation)
    }

    async fn start(&self, task: &Task) -> Result<(), ProviderError> {
        let started = self.advance(&self.place(task)?, Stage::Started).await;
        started.map_err(api::Error::at_creation)
    }

    async fn observe(&self, task: &Task) -> Result<Observation, ProviderError> {
        let place = self.place(task)?;
        // The Job first: if it had finished, no pod appears after the list.
        let (job, pods) = (self.job(&place).await?, self.pods(&place).await?);
        let patience = time::Duration::seconds(self.settings.image_patience_s.into());
        Ok(match status::read(job.as_ref(), items(&pods), patience) {
            Reading::Seen(observation) => observation,
            Reading::NoPod => Observation::Waiting(self.hindrance(&place).await),
            Reading::Hopeless(why) => {
                self.advance(&place, Stage::Abandoned(why.clone())).await?;
                Observation::Waiting(Some(why))
            }
            Reading::NodeSilent => {
                let message = "the node of its pod does not answer";
                return Err(ProviderError::Unreachable(message.into()));
            }
            // Only our own record tells a Job that was deleted from one that was never made.
            Reading::Absent => {
                let handed = routes::handed(&self.platform, &task.tenant, &task.id).await;
                match handed.map_err(unavailable)? {
                    Some(_) => Observation::Ended(status::failed("lost", GONE)),
                    None => Observation::NotStarted,
                }
            }
        })
    }

    async fn pause(&self, _: &Task) {
        tokio::time::sleep(POLL).await;
    }

    async fn log(&self, task: &Task, offset: u64, limit: usize) -> Result<Bytes, ProviderError> {
        let place = self.place(task)?;
        let pods = self.pods(&place).await?;
        let Some(pod) = items(&pods).iter().find(|pod| status::has_begun(pod)) else {
            return Ok(Bytes::new());
        };
        let name = pod["metadata"]["name"].as_str().unwrap_or_default();
        let path = format!("{}/pods/{name}/log?container={COMMAND}", place.core);
        match self.api.part(&path, offset, limit).await {
            // An ended pod's log may be gone with its node, and the job must end all the same.
            Err(api::Error::Answered(status, _))
                if status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS
                    || pod["status"]["phase"] == "Failed" =>
            {
                Ok(Bytes::new())
            }
            other => Ok(other?),
        }
    }

    async fn cancel(&self, task: &Task) -> Result<(), ProviderError> {
        let place = self.place(task)?;
        if self.job(&place).await?.is_none() {
            // It takes the name, so that no other broker can stage and start the job.
            self.ensure(&place, task, Stage::Withdrawn).await?;
        }
        self.advance(&place, Stage::Withdrawn).await?;
        Ok(self.advance(&place, Stage::Cancelled).await?)
    }

    /// The pod has delivered them before it ended.
    async fn collect(&self, _: &Task) -> Result<(), ProviderError> {
        Ok(())
    }

    /// If a late broker makes the Job anew, its pod is refused the payload and runs no command.
    async fn clean(&self, task: &Task) -> Result<(), ProviderError> {
        let path = format!("{}?propagationPolicy=Background", self.place(task)?.job());
        unless(StatusCode::NOT_FOUND, self.api.delete(&path).await)?;
        Ok(())
    }
}

fn unavailable(error: ApiError) -> ProviderError {
    ProviderError::Unreachable(error.to_string())
}

fn refused(message: String) -> ProviderError {
    let code = "provider_refused";
    ProviderError::Failed { code, message }
}
