//! Laying a job out, and handing it to its provider.

use secrecy::{ExposeSecret, SecretString};
use skillyard_db::{TenantTable, entities::tenant, find_user, now};
use skillyard_domain::{JobState, Role};
use skillyard_platform::{ApiError, ApiResult};

use super::{Driver, Site, Trouble, in_time};
use crate::{
    jobs::{Cause, Row, table::Handover},
    providers::{ProviderError, Task},
    queue::{
        accounts::budget_of,
        recalled,
        revoke::{halted, of_revoked_tokens},
    },
    secrets,
};

impl Driver<'_> {
    pub(super) async fn begin(&mut self) -> Result<(), Trouble> {
        let (platform, row, cancel) = (&self.broker.platform, &self.row, self.lease.cancel());
        if cancel.is_cancelled() {
            return Ok(self.write(Row::confirm_cancel).await?);
        }
        let site = self.site().await?;
        let secrets = secrets::reveal(platform, &row.tenant, &row.project, &row.spec.claim).await?;
        let task = self.task(secrets)?;
        match cancel.run_until_cancelled(site.provider.stage(&task)).await {
            Some(staged) => staged?,
            None => return Ok(()),
        }
        let handover = Handover {
            at: now(),
            revision: site.revision.clone(),
            secrets: self.seal(&task.secrets)?,
        };
        let objection = self.objection().await?;
        let hand_over = |row: &mut Row| {
            if let Some(cause) = objection {
                row.cancel(cause);
            }
            if row.cancel_requested {
                row.confirm_cancel();
            } else {
                row.progress.0.handed = Some(handover);
                row.enter(JobState::Submitted, None);
            }
        };
        self.write(hand_over).await?;
        if !self.row.state.is_final() {
            self.failures = 0;
            self.start(&site, &task).await?;
        }
        if !self.row.state.is_final() {
            self.follow_at(&site, &task, true).await?;
        }
        Ok(())
    }

    pub(super) async fn start(&mut self, site: &Site, task: &Task) -> Result<(), Trouble> {
        match in_time(site.provider.start(task)).await {
            Err(ProviderError::Failed { code, message }) => {
                let cause = Cause::new(code, message);
                Ok(self.enter(JobState::Failed, Some(cause)).await?)
            }
            started => Ok(started?),
        }
    }

    /// What has happened since it was submitted that it must not start after.
    async fn objection(&self) -> Result<Option<Cause>, Trouble> {
        let (db, row) = (self.broker.platform.db.reader(), &self.row);
        let head = tenant::Entity::of(&row.tenant).one(db).await?;
        if let Some(cause) = head.and_then(|head| halted(&head, row)) {
            return Ok(Some(cause));
        }
        let user = find_user(db, &row.tenant, &row.submitted_by).await?;
        let is_member = user.is_some_and(|user| {
            !user.disabled && (user.admin || user.roles.get(&row.project) >= Some(&Role::Member))
        });
        if !is_member {
            let message = "whoever submitted it may no longer run jobs in the project";
            return Ok(Some(Cause::new("submitter_removed", message)));
        }
        let mut revoked = of_revoked_tokens(db, &row.tenant, std::slice::from_ref(row)).await?;
        if let Some((_, cause)) = revoked.pop() {
            return Ok(Some(cause));
        }
        let (project, holder) = ((&*row.tenant, &*row.project), &row.spec.holder);
        if row.budget.is_some()
            && budget_of(db, project, &row.provider, holder)
                .await?
                .is_none()
        {
            let message = "the budget that was to pay for it was removed";
            return Ok(Some(Cause::new("budget_removed", message)));
        }
        Ok(recalled(db, row).await?)
    }

    fn seal(&self, secrets: &[(String, SecretString)]) -> ApiResult<Option<String>> {
        if secrets.is_empty() {
            return Ok(None);
        }
        let pairs = secrets.iter();
        let pairs: Vec<_> = pairs.map(|(name, it)| (name, it.expose_secret())).collect();
        let plain = serde_json::to_vec(&pairs).map_err(ApiError::internal)?;
        let key = &self.broker.platform.keys.broker;
        key.seal(&self.row.tenant, &self.purpose(), &plain)
            .map(Some)
    }

    /// The values that it was started with, whatever the project's secrets have become.
    pub(super) fn given_secrets(&self) -> ApiResult<Vec<(String, SecretString)>> {
        let handed = self.row.progress.handed.as_ref();
        let Some(sealed) = handed.and_then(|handed| handed.secrets.as_ref()) else {
            return Ok(Vec::new());
        };
        let key = &self.broker.platform.keys.broker;
        let plain = key.open_stored(&self.row.tenant, &self.purpose(), sealed)?;
        let pairs: Vec<(String, String)> =
            serde_json::from_slice(&plain).map_err(ApiError::internal)?;
        Ok(Vec::from_iter(
            pairs.into_iter().map(|(name, value)| (name, value.into())),
        ))
    }

    fn purpose(&self) -> String {
        format!("secret of job {}", *self.row.id)
    }
}
