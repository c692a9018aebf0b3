//! A person's own tokens.

use actix_web::web::{ServiceConfig, get, post};
use askama::Template;
use serde::Deserialize;
use skillyard_api::{NewToken, TokenInfo};
use skillyard_domain::{ProjectId, TokenForm, TokenKind, policy::Action};

use super::{DAY_SECONDS, Row, done, page};
use crate::{
    error::Result,
    notice::Notice,
    visit::{Visit, Visitor},
    words::Moment,
};

const TITLE: &str = "Tokens";

pub(super) fn routes(config: &mut ServiceConfig) {
    config
        .route("/tokens", get().to(show))
        .route("/tokens/create", post().to(create))
        .route("/tokens/revoke", post().to(revoke));
}

#[derive(Template)]
#[template(path = "settings/tokens.html")]
struct Page<'a> {
    visit: &'a Visit,
    tokens: Vec<TokenInfo>,
}

impl Page<'_> {
    fn is_this_session(&self, token: &TokenInfo) -> bool {
        token.id == *self.visit.session.proof.token.id
    }

    fn may_revoke(&self, token: &TokenInfo) -> bool {
        let action = Action::RevokeToken {
            owner: &token.user,
            delegated: false,
        };
        !self.is_this_session(token) && self.visit.may(action)
    }
}

async fn show(visit: Visitor) -> Result {
    let mut tokens = visit.api.tokens(None).await?.tokens;
    tokens.retain(|token| token.form != TokenForm::Link);
    tokens.reverse();
    page(
        &visit,
        TITLE,
        Page {
            visit: &visit,
            tokens,
        },
    )
}

#[derive(Deserialize)]
struct Wanted {
    name: String,
    kind: TokenKind,
    days: Option<u64>,
    project: Option<ProjectId>,
    read_only: Option<bool>,
}

async fn create(visit: Visitor) -> Result {
    let Wanted {
        name,
        kind,
        days,
        project,
        read_only,
    } = visit.form()?;
    let token = NewToken {
        name,
        kind,
        expires_in_s: days.map(|days| days.saturating_mul(DAY_SECONDS)),
        read_only,
        projects: project.map(|project| [project].into()),
        skills: None,
        agent: None,
        user: None,
    };
    let issued = visit.api.create_token(&token).await?;
    done(
        &visit,
        TITLE,
        Notice::showing(issued.token, "Your token is ready."),
    )
}

async fn revoke(visit: Visitor) -> Result {
    let Row::<String> { id } = visit.form()?;
    visit.api.revoke_token(&id).await?;
    done(&visit, TITLE, "The token no longer works.")
}
