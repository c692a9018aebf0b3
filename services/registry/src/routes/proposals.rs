//! Listing, reading and deciding proposals.

use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path, Query},
};
use sea_orm::{
    ColumnTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};
use skillyard_api::{
    Comment, Decide, Decision, Decisions, NewComment, ProposalDetail, ProposalFilter, ProposalList,
    Ruling,
};
use skillyard_catalog::find_contents;
use skillyard_db::{
    TenantTable,
    entities::{comment, proposal},
};
use skillyard_domain::{Change, ProposalState, RowId};
use skillyard_platform::{
    ApiError, Authorized, Page,
    rights::{Contribute, Read, SignedIn},
};

use crate::{
    Registry,
    error::{Result, the_only},
    proposals::{add_comments, checked_comment, describe, find, find_named, visible},
    scanning::findings,
};

/// A proposal shows all its comments at once.
const MAX_COMMENTS: u64 = 500;

/// List the proposals that the caller wrote or oversees.
#[utoipa::path(tag = "proposals", params(ProposalFilter, Page), responses((status = 200, body = ProposalList)))]
#[get("/api/v1/proposals")]
pub(super) async fn list_proposals(
    proof: Authorized<SignedIn>,
    filter: Query<ProposalFilter>,
    page: Query<Page>,
) -> Result<Json<ProposalList>> {
    let scope = filter
        .scope
        .as_ref()
        .map(|scope| proof.also_in::<Read>(scope))
        .transpose()?;
    let rows = visible(&proof)
        .apply_if(
            (!filter.all).then_some(ProposalState::Open),
            |rows, state| rows.filter(proposal::Column::State.eq(state.as_str())),
        )
        .apply_if(filter.push_id.as_ref(), |rows, id| {
            rows.filter(proposal::Column::PushId.eq(id.as_str()))
        })
        .apply_if(scope, |rows, proof| {
            rows.filter(proposal::Column::Scope.eq(proof.scope().to_string()))
        })
        .order_by_asc(proposal::Column::Id)
        .offset(page.offset())
        .limit(page.rows_to_fetch())
        .all(proof.reader())
        .await?;
    let (proposals, next_offset) = page.of_fetched(rows.into_iter().map(describe));
    Ok(Json(ProposalList {
        proposals,
        next_offset,
    }))
}

/// Show a proposal with its diff, what makes it code, its findings, its scores and its comments.
#[utoipa::path(tag = "proposals", responses((status = 200, body = ProposalDetail)))]
#[get("/api/v1/proposals/{id}")]
pub(super) async fn show_proposal(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    id: Path<RowId>,
) -> Result<Json<ProposalDetail>> {
    let row = find(&proof, &id).await?;
    let recalls = proof.recalls().await?;
    // What it would have replaced may be recalled since, and the proposal is still worth reading.
    let base = row.base_version_id.as_deref().copied();
    let base = base.filter(|id| recalls.get(&row.scope, *id).is_none());
    let proposed = row
        .change
        .version_id()
        .or(base)
        .filter(|_| *row.change != Change::Delete);
    let contents = find_contents(
        proof.reader(),
        proof.tenant(),
        base.into_iter().chain(proposed),
    )
    .await?;
    let [from, to] = [base, proposed].map(|id| id.map(|id| contents.get(id)).transpose());
    let (from, to) = (from?, to?);
    let diff = registry
        .diff(&proof, from.as_deref(), to.as_deref())
        .await?;
    let (code, (findings, scan)) = match &to {
        Some(to) => {
            let reading = registry.reading(&proof, &row.name, to).await?;
            let (code, _) = reading.verdict.clone()?;
            (code, findings(&proof, to.id, &reading).await?)
        }
        None => Default::default(),
    };
    let comparison = registry
        .compare(&proof, &row, [from.as_ref(), to.as_ref()])
        .await?;
    let comments = comments_on(&row)
        .order_by_asc(comment::Column::Id)
        .all(proof.reader())
        .await?;
    let comments = comments.into_iter().map(|row| Comment {
        author: row.author.0,
        author_kind: *row.author_kind,
        text: row.text,
        created_at: row.created_at,
    });
    Ok(Json(ProposalDetail {
        proposal: describe(row),
        diff,
        code,
        findings,
        scan,
        comparison,
        comments: comments.collect(),
    }))
}

/// Comment on a proposal.
#[utoipa::path(tag = "proposals", responses((status = 201, body = Comment)))]
#[post("/api/v1/proposals/{id}/comments")]
pub(super) async fn comment_on_proposal(
    proof: Authorized<SignedIn>,
    id: Path<RowId>,
    body: Json<NewComment>,
) -> Result<HttpResponse> {
    let (row, text) = (find(&proof, &id).await?, checked_comment(&body.text)?);
    let mut transaction = proof
        .also::<Contribute>(row.scope.0.clone())?
        .write()
        .await?;
    if comments_on(&row).count(transaction.connection()).await? >= MAX_COMMENTS {
        return Err(ApiError::too_large(format_args!(
            "a proposal takes at most {MAX_COMMENTS} comments"
        ))
        .into());
    }
    add_comments(&mut transaction, &[row], text).await?;
    let comment = Comment {
        author: proof.user().clone(),
        author_kind: proof.actor.kind,
        text: text.to_owned(),
        created_at: transaction.at(),
    };
    transaction.commit().await?;
    Ok(HttpResponse::Created().json(comment))
}

fn comments_on(row: &proposal::Model) -> Select<comment::Entity> {
    comment::Entity::of(&row.tenant).filter(comment::Column::ProposalId.eq(&row.id))
}

/// Decide any number of proposals, or whole pushes, all or nothing.
#[utoipa::path(tag = "proposals", responses((status = 200, body = Decisions)))]
#[post("")]
pub(super) async fn decide_proposals(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    body: Json<Decide>,
) -> Result<Json<Decisions>> {
    if body.ids.is_empty() {
        return Err(ApiError::bad_request("`ids` names no proposal").into());
    }
    let rows = find_named(&proof, &body.ids).await?;
    Ok(Json(Decisions {
        proposals: registry
            .decide(&proof, rows, body.ruling, body.comment.as_deref())
            .await?,
    }))
}

/// Carry out a proposal, if its name has not changed since it was made.
#[utoipa::path(tag = "proposals", responses((status = 200, body = Decision)))]
#[post("/api/v1/proposals/{id}/approve")]
pub(super) async fn approve_proposal(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    id: Path<RowId>,
) -> Result<Json<Decision>> {
    decide_one(&proof, &registry, &id, Ruling::Approve).await
}

/// Close a proposal without carrying it out.
#[utoipa::path(tag = "proposals", responses((status = 200, body = Decision)))]
#[post("/api/v1/proposals/{id}/reject")]
pub(super) async fn reject_proposal(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    id: Path<RowId>,
) -> Result<Json<Decision>> {
    decide_one(&proof, &registry, &id, Ruling::Reject).await
}

/// Take back one's own proposal.
#[utoipa::path(tag = "proposals", responses((status = 200, body = Decision)))]
#[post("/api/v1/proposals/{id}/withdraw")]
pub(super) async fn withdraw_proposal(
    proof: Authorized<SignedIn>,
    registry: Data<Registry>,
    id: Path<RowId>,
) -> Result<Json<Decision>> {
    decide_one(&proof, &registry, &id, Ruling::Withdraw).await
}

async fn decide_one(
    proof: &Authorized<SignedIn>,
    registry: &Registry,
    id: &RowId,
    ruling: Ruling,
) -> Result<Json<Decision>> {
    let row = find(proof, id).await?;
    the_only(registry.decide(proof, vec![row], ruling, None).await?).map(Json)
}
