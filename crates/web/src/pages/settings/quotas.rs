//! What the tenant stores and a project computes, and the limits on both.

use actix_web::web::{ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_api::{Compute, JobQuota, Quota, SetQuota};
use skillyard_domain::{ProjectId, policy::Action};

use super::{done, page};
use crate::{
    error::Result,
    visit::{Visit, Visitor},
    words::{Amount, Size},
};

const TITLE: &str = "Quotas";

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .route("/quotas", get().to(show))
        .route("/quotas/storage", post().to(storage))
        .route("/quotas/compute", post().to(compute));
}

#[derive(Template)]
#[template(path = "settings/quotas.html")]
struct Page<'a> {
    visit: &'a Visit,
    storage: Option<Quota>,
    compute: Option<Compute>,
    operates: bool,
}

const MIB: u64 = 1 << 20;

async fn show(visit: Visitor) -> Result {
    let operates = visit.may(Action::Operate);
    let mut content = Page {
        visit: &visit,
        storage: None,
        compute: None,
        operates,
    };
    if visit.may(Action::OverseeTenant) {
        content.storage = Some(visit.api.quota().await?);
    }
    if let Some(project) = &visit.project {
        content.compute = Some(visit.api.compute(project).await?);
    }
    page(&visit, TITLE, content)
}

async fn storage(visit: Visitor) -> Result {
    #[derive(Deserialize)]
    struct Wanted {
        max_mib: Option<u64>,
        max_skills: Option<u64>,
    }
    let Wanted {
        max_mib,
        max_skills,
    } = visit.form()?;
    let quota = SetQuota {
        max_bytes: max_mib.map(|mib| mib.saturating_mul(MIB)),
        max_skills,
    };
    visit
        .api
        .set_quota(visit.session.proof.tenant(), quota)
        .await?;
    done(&visit, TITLE, "The storage quota was set.")
}

async fn compute(visit: Visitor) -> Result {
    #[derive(Deserialize)]
    struct Wanted {
        project: ProjectId,
        max_concurrent: u32,
        gpu_hours: Option<f64>,
    }
    let Wanted {
        project,
        max_concurrent,
        gpu_hours,
    } = visit.form()?;
    visit
        .api
        .set_job_quota(
            &project,
            &JobQuota {
                max_concurrent,
                gpu_hours,
            },
        )
        .await?;
    done(
        &visit,
        TITLE,
        format!("The limits on the jobs of `{project}` were set."),
    )
}
