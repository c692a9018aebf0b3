//! Giving slots to a tenant's queued jobs.

use std::collections::{HashMap, HashSet};

use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QueryOrder, QuerySelect};
use skillyard_db::{Db, DbErr, TenantTable, Text, entities::tenant, upsert};
use skillyard_domain::{JobState, ProjectId, ProviderId, TenantId};

use super::{accounts::quota, lease};
use crate::{
    jobs::{
        Row,
        table::{Column, Entity},
    },
    providers,
};

/// Jobs that differ in nothing that decides whether they fit, and so start in their order.
#[derive(Debug, Clone, PartialEq)]
struct Lane {
    project: ProjectId,
    provider: ProviderId,
    gpus: i64,
    jobs: i64,
    oldest: String,
}

struct Floor {
    tenant: TenantId,
    queued: Vec<Lane>,
    holding: Vec<Lane>,
    quotas: HashMap<ProjectId, quota::Model>,
    providers: Vec<providers::Row>,
}

/// Leases up to `most` jobs to the caller.
pub(super) async fn claim(db: &Db, tenant: &TenantId, most: usize) -> Result<Vec<Row>, DbErr> {
    // A full queue is looked at often, and that must not hold up the tenant's writes.
    if Floor::read(db.reader(), tenant).await?.next().is_none() {
        return Ok(Vec::new());
    }
    let write = db.writer().begin().await?;
    tenant::Entity::of(tenant)
        .lock_exclusive()
        .one(&write)
        .await?;
    let (mut floor, mut claimed) = (Floor::read(&write, tenant).await?, Vec::new());
    while claimed.len() < most
        && let Some(index) = floor.next()
    {
        let lane = &floor.queued[index];
        let oldest = Entity::of(tenant)
            .filter(Column::State.eq(JobState::Queued.as_str()))
            .filter(Column::Project.eq(lane.project.as_str()))
            .filter(Column::Provider.eq(lane.provider.as_str()))
            .filter(Column::Gpus.eq(lane.gpus))
            .order_by_asc(Column::Id)
            .lock_exclusive();
        let Some(mut row) = oldest.one(&write).await? else {
            floor.queued.swap_remove(index);
            continue;
        };
        row.enter(JobState::Staging, None);
        lease::grant(&mut row);
        upsert(&write, [row.clone()]).await?;
        upsert(&write, [floor.take(index)]).await?;
        claimed.push(row);
    }
    write.commit().await?;
    Ok(claimed)
}

impl Floor {
    async fn read(db: &impl ConnectionTrait, tenant: &TenantId) -> Result<Self, DbErr> {
        let mut floor = Self {
            tenant: tenant.clone(),
            queued: lanes(db, tenant, &[JobState::Queued]).await?,
            holding: Vec::new(),
            quotas: HashMap::new(),
            providers: Vec::new(),
        };
        if !floor.queued.is_empty() {
            floor.holding = lanes(db, tenant, &JobState::HOLDING).await?;
            floor.providers = providers::table::all(db, tenant).await?;
            let quotas = quota::Entity::of(tenant).all(db).await?.into_iter();
            floor.quotas = quotas.map(|row| (row.project.0.clone(), row)).collect();
        }
        Ok(floor)
    }

    /// The lane that fits, of the project that runs the least and then has waited the longest.
    fn next(&self) -> Option<usize> {
        let running = |project: &ProjectId| {
            let own = self.holding.iter().filter(|it| it.project == *project);
            own.map(|it| it.jobs).sum::<i64>()
        };
        let mut order: Vec<_> = self.queued.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, lane)| {
            let turn = self.quota(&lane.project).turn;
            (running(&lane.project), turn, &lane.oldest)
        });
        // GPUs that come free are kept for the job whose turn it is, or a large one never starts.
        let mut saving = HashSet::new();
        order.into_iter().find_map(|(index, lane)| {
            let provider = self.providers.iter().find(|it| *it.id == lane.provider)?;
            let there = self.holding.iter();
            let there = there.filter(|it| it.provider == lane.provider);
            let (jobs, gpus) = there.fold((0, 0), |(jobs, gpus), it| {
                (jobs + it.jobs, gpus + it.jobs * it.gpus)
            });
            let free_gpus = i64::from(provider.limits.gpus) - gpus;
            if running(&lane.project) >= self.quota(&lane.project).quota.max_concurrent.into()
                || jobs >= provider.max_concurrent().into()
            {
                return None;
            }
            if lane.gpus > 0 && (lane.gpus > free_gpus || saving.contains(&lane.provider)) {
                saving.insert(&lane.provider);
                return None;
            }
            Some(index)
        })
    }

    /// Counts a job of that lane as started, and gives its project's row with the new turn.
    fn take(&mut self, index: usize) -> quota::Model {
        let lane = Lane {
            jobs: 1,
            ..self.queued[index].clone()
        };
        self.queued[index].jobs -= 1;
        self.queued.retain(|lane| lane.jobs > 0);
        let last = self.quotas.values().map(|row| row.turn).max();
        let quota = quota::Model {
            turn: last.unwrap_or(0) + 1,
            ..self.quota(&lane.project)
        };
        self.quotas.insert(lane.project.clone(), quota.clone());
        self.holding.push(lane);
        quota
    }

    fn quota(&self, project: &ProjectId) -> quota::Model {
        let stored = self.quotas.get(project).cloned();
        stored.unwrap_or_else(|| quota::Model::unset(&self.tenant, project))
    }
}

async fn lanes(
    db: &impl ConnectionTrait,
    tenant: &TenantId,
    states: &[JobState],
) -> Result<Vec<Lane>, DbErr> {
    let select = Entity::of(tenant)
        .filter(Column::State.is_in(states.iter().map(|state| state.as_str())))
        .select_only()
        .columns([Column::Project, Column::Provider, Column::Gpus])
        .column_as(Column::Id.count(), "jobs")
        .column_as(Column::Id.min(), "oldest")
        .group_by(Column::Project)
        .group_by(Column::Provider)
        .group_by(Column::Gpus)
        .into_tuple::<(Text<ProjectId>, Text<ProviderId>, i64, i64, String)>();
    let lane = |(Text(project), Text(provider), gpus, jobs, oldest)| Lane {
        project,
        provider,
        gpus,
        jobs,
        oldest,
    };
    Ok(select.all(db).await?.into_iter().map(lane).collect())
}
