//! Putting a run on record, and then starting its jobs.

use actix_web::web::Data;
use sea_orm::ModelTrait;
use skillyard_api::{Job, SubmitJob};
use skillyard_db::{Json, Text, entities::evaluation_run, insert_new, new_id, now, upsert};
use skillyard_domain::{Event, Measure, ProviderId, Trial};
use skillyard_platform::{ApiError, ApiResult, Authorized, rights::Contribute};
use skillyard_skill::Eval;

use super::{
    Run,
    subject::{Subject, Unfit, open_proposal},
};
use crate::{
    Broker,
    jobs::{self, Cause, JobSkill, Submission, project_of},
    queue::amend,
};

const MAX_RUNS_OF_A_PAIR: usize = 20;

/// The output that holds the last line.
pub(super) const SCORE: &str = "score";

/// Runs `$1` beside the graders. The working folder holds nothing else, so the version under test is
/// on no path that a grader searches by accident. The score goes to a file, since a log is mixed
/// with standard error and may be cut. Standard output is a file that is copied to the log as it
/// grows: a pipe would stay open for as long as any process that the command left behind.
const HARNESS: &str = r#"ln -s "$SKILLYARD_SKILL_DIR/evals" evals || exit
: >.stdout
exec 3<.stdout
(trap exit TERM; while cat <&3; do sleep 0.2 >/dev/null 2>&1 & wait $!; done) &
copier=$!
sh -c "$1" >>.stdout 3<&-
status=$?
{ kill $copier; wait $copier; } 2>/dev/null
cat <&3
tail -n 1 .stdout | head -c 128 >score
exit $status"#;

pub(super) async fn launch(
    broker: &Data<Broker>,
    proof: &Authorized<Contribute>,
    subject: &Subject,
    provider: Option<ProviderId>,
) -> ApiResult<Run> {
    let mut run = record(proof, subject).await?;
    let mut trials = Vec::new();
    let started = async {
        for eval in &subject.traits.evals {
            let start = |skill, provider| {
                jobs::submit(broker, proof, submission(subject, eval, skill, provider))
            };
            let live = start(&subject.live, provider.clone()).await?;
            trials.push(Trial {
                evaluation: eval.name.clone(),
                live: pending(&live),
                proposed: None,
            });
            if let Some((proposed, trial)) = subject.proposed.as_ref().zip(trials.last_mut()) {
                // On the same provider, or the two could not be compared.
                let job = start(&proposed.skill, Some(live.provider)).await?;
                trial.proposed = Some(pending(&job));
            }
        }
        ApiResult::Ok(())
    };
    let started = started.await;

    let db = proof.db();
    run.trials = Json(trials);
    if run.trials.is_empty() {
        run.clone().delete(db.writer()).await?;
    } else {
        upsert(db.writer(), [run.clone()]).await?;
    }
    if started.is_err() {
        for Measure { job, .. } in run.trials.iter().flat_map(Trial::measures) {
            let cause = Cause::new("cancelled", "another job of its run was refused");
            amend(broker, (&run.tenant, job), |row| row.cancel(cause)).await?;
        }
    }
    started.map(|()| run)
}

/// Under the tenant's lock, and before any job exists, so that no approval overlooks the run.
async fn record(proof: &Authorized<Contribute>, subject: &Subject) -> ApiResult<Run> {
    let (tenant, proposed) = (proof.tenant(), subject.proposed.as_ref());
    let live_id = subject.live.pin.version_id;
    let mut write = match proposed {
        Some(proposed) => proposed.proof.write().await?,
        None => proof.write().await?,
    };
    let mut what = format!("{} in {}", subject.name, subject.scope);
    if let Some(proposed) = proposed {
        let (db, proposed_id) = (write.connection(), proposed.skill.pin.version_id);
        let open = open_proposal(tenant, &proposed.id).one(db).await?;
        open.ok_or(Unfit::Closed)?;
        let earlier = evaluation_run::Entity::between(tenant, &subject.scope, live_id, proposed_id);
        let earlier = earlier.all(db).await?;
        if earlier.iter().any(|run| !run.finished) {
            return Err(Unfit::Running.into());
        } else if earlier.len() >= MAX_RUNS_OF_A_PAIR {
            return Err(Unfit::TooOften(MAX_RUNS_OF_A_PAIR).into());
        }
        what += &format!(", against proposal {}", proposed.id);
    }
    let run = Run {
        tenant: Text(tenant.clone()),
        id: Text(new_id().parse().map_err(ApiError::internal)?),
        scope: Text(subject.scope.clone()),
        name: Text(subject.name.clone()),
        project: Text(project_of(proof)?.clone()),
        live_version_id: Text(live_id),
        proposed_version_id: proposed.map(|it| Text(it.skill.pin.version_id)),
        tokens: proposed.map(|it| Json(it.tokens)),
        trials: Json(Vec::new()),
        finished: false,
        asked_by: Text(proof.user().clone()),
        asker_kind: Text(proof.actor.kind),
        created_at: now(),
    };
    insert_new(write.connection(), [run.clone()]).await?;
    write.append(Event::SettingChanged {
        setting: "evaluation".to_owned(),
        id: Some(run.id.to_string()),
        value: Some(what),
    });
    write.commit().await?;
    Ok(run)
}

/// All but the files under test comes from the live version. It claims no secret.
fn submission(
    subject: &Subject,
    eval: &Eval,
    tested: &JobSkill,
    provider: Option<ProviderId>,
) -> Submission {
    let requirements = &subject.traits.needs.requirements;
    let needs_gpu = requirements.iter().any(|it| it == "gpu");
    let (name, number) = (&subject.name, tested.pin.number);
    let job = SubmitJob {
        provider,
        command: ["sh", "-c", HARNESS, "sh", &eval.run]
            .map(From::from)
            .into(),
        outputs: vec![SCORE.to_owned()],
        cpus: eval.cpus,
        memory_mb: eval.memory_mb,
        gpus: eval.gpus.or(Some(needs_gpu.into())),
        image: eval.image.clone(),
        timeout_s: eval.timeout_s,
        intent: Some(format!("evaluation `{}` of {name}@{number}", eval.name)),
        ..SubmitJob::default()
    };
    let skills = std::iter::once(tested).chain(&subject.dependencies);
    let used = [&subject.live, tested].map(|it| (subject.scope.clone(), it.pin.version_id));
    Submission {
        job,
        skills: skills.cloned().collect(),
        also_uses: used.into(),
        purpose: Some("evaluation".to_owned()),
        // A proposal is not for every reader of the project.
        private: subject.proposed.is_some(),
        ..Submission::default()
    }
}

fn pending(job: &Job) -> Measure {
    Measure {
        job: job.id.clone(),
        score: None,
        milliseconds: None,
        fault: None,
    }
}
