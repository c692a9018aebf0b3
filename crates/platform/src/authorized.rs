//! Proof that the caller may do something. Handlers reach data only through it.

use std::{
    future::{Ready, ready},
    marker::PhantomData,
    ops::{Deref, DerefMut},
    rc::Rc,
    sync::Arc,
};

use actix_web::{FromRequest, HttpMessage, HttpRequest, dev::Payload, web::Query};
use sea_orm::{ColumnTrait, QueryFilter, QuerySelect};
use serde::Deserialize;
use skillyard_catalog::{Recalls, Skills, Switches};
use skillyard_db::{
    Db, Pool, TenantTable, Write,
    entities::{mirror, token},
    find_user,
};
use skillyard_domain::{
    Actor, Channel, Origin, Scope, ScopeId, TenantId, TokenKind,
    policy::{self, Action},
};

use crate::{
    ApiError, ApiResult, Caller,
    caller::{invalid_token, missing_token, suspended},
    rights::{Operate, Right, absent, require},
};

/// The caller holds right `R` in one scope. Only this module makes one.
pub struct Authorized<R> {
    caller: Rc<Caller>,
    scope: ScopeId,
    right: PhantomData<R>,
}

/// Where a group of routes finds its scope; set as its app data. Without one, the scope is the
/// `{project}`, `{agent}` or `{mirror}` of the path if there is one, else the whole tenant.
pub enum ScopeFrom {
    Fixed(Scope),
    /// The `scope` of the query.
    Query,
}

/// The outcome of authentication, which the request's middleware leaves for extractors.
pub(crate) struct Authenticated(pub ApiResult<Rc<Caller>>);

/// A write, with the caller's rights as they stand under the tenant's lock.
pub struct Transaction {
    write: Write,
    pub actor: Actor,
}

impl<R: Right> Authorized<R> {
    /// For a caller who came by no bearer token, such as a page's cookie.
    pub fn of(caller: Caller, scope: &Scope) -> ApiResult<Self> {
        Self::named(Rc::new(caller), scope)
    }

    fn named(caller: Rc<Caller>, name: &Scope) -> ApiResult<Self> {
        let scope = caller
            .access
            .scope(name, caller.user())
            // Also where the right is the tenant's, whose refusal would tell that the scope exists.
            .filter(|scope| policy::role_in(&caller.actor, scope).is_some())
            .ok_or_else(|| absent(name))?;
        Self::check(caller, scope)
    }

    fn check(caller: Rc<Caller>, scope: ScopeId) -> ApiResult<Self> {
        require(&caller.actor, R::action(&scope), &scope)?;
        Ok(Self {
            caller,
            scope,
            right: PhantomData,
        })
    }

    /// Proof of another right, for a scope that the caller names in a body or a query.
    pub fn also_in<Other: Right>(&self, name: &Scope) -> ApiResult<Authorized<Other>> {
        Authorized::named(Rc::clone(&self.caller), name)
    }

    /// Proof of another right, for the scope of a stored row.
    pub fn also<Other: Right>(&self, scope: ScopeId) -> ApiResult<Authorized<Other>> {
        Authorized::check(Rc::clone(&self.caller), scope)
    }

    pub fn scope(&self) -> &ScopeId {
        &self.scope
    }

    pub fn may(&self, action: Action<'_>) -> bool {
        policy::allows(&self.actor, action)
    }

    pub async fn skills(&self) -> ApiResult<Arc<Skills>> {
        Ok(self.caller.snapshot.skills().await?)
    }

    pub async fn switches(&self) -> ApiResult<Arc<Switches>> {
        Ok(self.caller.snapshot.switches().await?)
    }

    pub async fn recalls(&self) -> ApiResult<Arc<Recalls>> {
        Ok(self.caller.snapshot.recalls().await?)
    }

    pub fn db(&self) -> &Db {
        self.caller.snapshot.db()
    }

    pub fn reader(&self) -> &Pool {
        self.db().reader()
    }

    /// Takes the tenant's lock and decides again, since the token or a role may have gone while
    /// the request was on its way.
    pub async fn write(&self) -> ApiResult<Transaction> {
        let write = self.db().write(self.tenant(), self.origin()).await?;
        if write.head().suspended_at.is_some() {
            return Err(suspended());
        }
        let lease = self.lease_of_mirror(&write).await?;
        if self.actor.kind == TokenKind::Mirror {
            let actor = self.actor.clone();
            return (lease.as_deref() == Some(&*self.token.id))
                .then_some(Transaction { write, actor })
                .ok_or_else(|| ApiError::forbidden("this sync has lost its lease"));
        }
        token::Entity::of(self.tenant())
            .filter(token::Column::Id.eq(&*self.token.id))
            .filter(token::Column::RevokedAt.is_null())
            .one(write.connection())
            .await?
            .ok_or_else(invalid_token)?;
        let user = find_user(write.connection(), self.tenant(), self.user()).await?;
        let user = user
            .filter(|user| !user.disabled)
            .ok_or_else(invalid_token)?;
        let actor = Actor {
            user: user.into(),
            ..self.actor.clone()
        };
        require(&actor, R::action(&self.scope), &self.scope)?;
        Ok(Transaction { write, actor })
    }

    /// Refuses a mirror that has been removed. Its row is locked, so the lease stands until the
    /// write ends.
    async fn lease_of_mirror(&self, write: &Write) -> ApiResult<Option<String>> {
        let ScopeId::Mirror(id) = &self.scope else {
            return Ok(None);
        };
        let row = mirror::Entity::of(self.tenant())
            .filter(mirror::Column::Id.eq(id.as_str()))
            .lock_exclusive()
            .one(write.connection())
            .await?;
        Ok(row.ok_or_else(|| absent(&self.scope.name()))?.lease)
    }
}

impl Authorized<Operate> {
    /// A write in any tenant, suspended or not, which its log shows as the operator's.
    pub async fn write_in(&self, tenant: &TenantId) -> ApiResult<Write> {
        let head = self.db().head(tenant).await?;
        head.ok_or_else(|| ApiError::no_such("tenant", tenant))?;
        Ok(self.db().write(tenant, self.origin_as_operator()).await?)
    }

    pub fn origin_as_operator(&self) -> Origin {
        Origin {
            channel: Channel::Operator,
            ..self.origin()
        }
    }
}

impl<R> Deref for Authorized<R> {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

impl<R: Right> FromRequest for Authorized<R> {
    type Error = ApiError;
    /// Ready at once, so that as a handler's first argument it fails before any other can.
    type Future = Ready<ApiResult<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let proof = || {
            let caller = request
                .extensions()
                .get::<Authenticated>()
                .ok_or_else(missing_token)?
                .0
                .clone()?;
            Self::named(caller, &scope_of(request)?)
        };
        ready(proof())
    }
}

fn scope_of(request: &HttpRequest) -> ApiResult<Scope> {
    #[derive(Deserialize)]
    struct Named {
        scope: Scope,
    }

    if let Some(project) = request.match_info().get("project") {
        let parsed = project
            .parse()
            .map_err(|_| ApiError::no_such("project", project));
        return parsed.map(Scope::Project);
    }
    if let Some(agent) = request.match_info().get("agent") {
        return agent
            .parse()
            .map(Scope::Agent)
            .map_err(|_| ApiError::no_such("agent", agent));
    }
    if let Some(mirror) = request.match_info().get("mirror") {
        let parsed = mirror
            .parse()
            .map_err(|_| ApiError::no_such("mirror", mirror));
        return parsed.map(Scope::Mirror);
    }
    match request.app_data() {
        Some(ScopeFrom::Fixed(scope)) => Ok(scope.clone()),
        Some(ScopeFrom::Query) => Query::<Named>::from_query(request.query_string())
            .map(|query| query.0.scope)
            .map_err(ApiError::bad_request),
        None => Ok(Scope::Org),
    }
}

impl Transaction {
    pub fn into_write(self) -> Write {
        self.write
    }

    pub async fn commit(self) -> ApiResult<()> {
        Ok(self.write.commit().await?)
    }
}

impl Deref for Transaction {
    type Target = Write;

    fn deref(&self) -> &Write {
        &self.write
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Write {
        &mut self.write
    }
}
