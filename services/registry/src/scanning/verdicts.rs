//! Taking a scanner's answer, whether it comes at once or by a later call.

use actix_web::{
    HttpResponse, post,
    web::{Data, Json},
};
use skillyard_api::{LateVerdict, ScanResult, ScanState, ScanVerdict, ScannerFinding};
use skillyard_db::{Db, DbErr, TenantTable, Write, upsert};
use skillyard_domain::{Channel, Origin, TenantId, TokenKind};
use skillyard_platform::{ApiError, ApiResult, Platform};
use skillyard_skill::VersionId;

use super::{
    changed,
    tables::{scan, scanner},
};

const TICKET_PURPOSE: &str = "scan ticket v1";
const MAX_FINDINGS: usize = 100;
const MAX_TEXT_CHARS: usize = 500;

/// Lets its holder give one verdict on one version, while that scanner is the tenant's.
pub(super) fn ticket(
    platform: &Platform,
    scanner: &scanner::Model,
    id: VersionId,
) -> ApiResult<String> {
    let (tenant, claim) = (&*scanner.tenant, format!("{} {id}", scanner.id));
    let sealed = platform
        .keys
        .registry
        .seal(tenant, TICKET_PURPOSE, claim.as_bytes())?;
    Ok(format!("{tenant}:{sealed}"))
}

fn read_ticket(platform: &Platform, ticket: &str) -> Option<(TenantId, String, VersionId)> {
    let (tenant, sealed) = ticket.split_once(':')?;
    let tenant = tenant.parse().ok()?;
    let claim = platform
        .keys
        .registry
        .open(&tenant, TICKET_PURPOSE, sealed)?;
    let (scanner, id) = str::from_utf8(&claim).ok()?.split_once(' ')?;
    Some((tenant, scanner.to_owned(), id.parse().ok()?))
}

/// Give the verdict on a version, as the scanner that was sent its ticket.
#[utoipa::path(tag = "scanning", security(()), responses((status = 204)))]
#[post("/api/v1/scanner/verdicts")]
pub(super) async fn give_verdict(
    platform: Data<Platform>,
    body: Json<LateVerdict>,
) -> ApiResult<HttpResponse> {
    let LateVerdict { ticket, verdict } = body.into_inner();
    let unknown = || ApiError::bad_request("that ticket is not valid, or its version is settled");
    let (tenant, scanner_id, id) = read_ticket(&platform, &ticket).ok_or_else(unknown)?;
    let scanner = scanner::Entity::of(&tenant)
        .one(platform.db.reader())
        .await?;
    let scanner = scanner
        .filter(|it| it.id == scanner_id)
        .ok_or_else(unknown)?;
    let is_recorded = record(&platform.db, &scanner, id, verdict).await?;
    is_recorded
        .then(|| HttpResponse::NoContent().finish())
        .ok_or_else(unknown)
}

/// A write in the name of whoever set the scanner. None if that has since been replaced.
pub(super) async fn write_as(db: &Db, scanner: &scanner::Model) -> Result<Option<Write>, DbErr> {
    let origin = Origin {
        user: scanner.created_by.0.clone(),
        kind: TokenKind::Agent,
        token_id: None,
        channel: Channel::Api,
        request_id: None,
    };
    let write = db.write(&scanner.tenant, origin).await?;
    let current = scanner::Entity::of(&scanner.tenant)
        .one(write.connection())
        .await?;
    Ok(current.filter(|it| it.id == scanner.id).map(|_| write))
}

/// The first verdict stands, as does an override. False if this one came too late.
pub(super) async fn record(
    db: &Db,
    scanner: &scanner::Model,
    id: VersionId,
    ScanVerdict { verdict, findings }: ScanVerdict,
) -> Result<bool, DbErr> {
    let Some(mut write) = write_as(db, scanner).await? else {
        return Ok(false);
    };
    let row = scan::of_version(&scanner.tenant, id)
        .one(write.connection())
        .await?;
    let Some(mut row) = row.filter(|row| row.due_at.is_some()) else {
        return Ok(false);
    };
    let (state, word) = match verdict {
        ScanResult::Pass => (ScanState::Passed, "pass"),
        ScanResult::Fail => (ScanState::Failed, "fail"),
    };
    (row.state.0, row.due_at) = (state, None);
    row.findings.0 = findings.into_iter().take(MAX_FINDINGS).map(tidy).collect();
    upsert(write.connection(), [row]).await?;
    write.append(changed("scan_verdict", id, Some(word)));
    write.commit().await?;
    Ok(true)
}

fn tidy(finding: ScannerFinding) -> ScannerFinding {
    let line = |text: String| {
        let start: String = text.chars().take(MAX_TEXT_CHARS).collect();
        start.replace(char::is_control, " ")
    };
    ScannerFinding {
        rule: line(finding.rule),
        message: line(finding.message),
        file: finding.file.map(line),
        line: finding.line,
    }
}
