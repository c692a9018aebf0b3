//! Who may enter a tenant: its tokens, keys, users, projects and rules.

use std::sync::{Arc, atomic::AtomicI64};

use sea_orm::{ColumnTrait, ExprTrait, QueryFilter};
use skillyard_db::{
    DbErr, DbTransaction, TenantTable,
    entities::{agent, mirror, project, signing_key, tenant, token},
    find_all, find_rules, find_users,
    log::Topic,
    now,
};
use skillyard_domain::{
    Actor, AgentId, Bounds, Event, MirrorId, ProjectId, Rules, Scope, ScopeId, TenantId, Timestamp,
    TokenForm, TokenKind, User, UserId,
};
use skillyard_skill::Digest;

use crate::part::{Projection, ROW_BYTES};

#[derive(Clone, Default)]
pub struct Access {
    tokens: imbl::HashMap<String, Arc<Token>>,
    by_secret_hash: imbl::HashMap<Digest, Arc<Token>>,
    users: imbl::OrdMap<UserId, Arc<User>>,
    projects: imbl::OrdSet<ProjectId>,
    agents: imbl::OrdMap<AgentId, ProjectId>,
    mirrors: imbl::OrdSet<MirrorId>,
    keys: Arc<[PublicKey]>,
    rules: Rules,
    is_suspended: bool,
    restored_at: Option<Timestamp>,
}

/// A token that has not been revoked.
pub struct Token {
    pub id: Arc<str>,
    pub form: TokenForm,
    pub expires_at: Option<Timestamp>,
    /// When its use was last written down, which is not an event.
    pub last_used_at: AtomicI64,
    /// The token with which it ends.
    pub parent: Option<String>,
    user: UserId,
    kind: TokenKind,
    bounds: Arc<Bounds>,
}

/// One entry of the tenant's JWKS.
pub struct PublicKey {
    pub id: String,
    pub x: String,
    pub retired_at: Option<Timestamp>,
}

/// A token that is in force, with the rights of its user.
pub struct Grant {
    pub token: Arc<Token>,
    pub actor: Actor,
}

impl Grant {
    /// A mirror's sync has no token. Its lease stands in for one, and each write checks it.
    pub fn to_sync(lease: &str) -> Self {
        let actor = Actor::mirror();
        let token = Token {
            id: lease.into(),
            form: TokenForm::Api,
            expires_at: None,
            last_used_at: AtomicI64::default(),
            parent: None,
            user: actor.user.id.clone(),
            kind: actor.kind,
            bounds: Arc::clone(&actor.bounds),
        };
        Self {
            token: token.into(),
            actor,
        }
    }
}

impl Access {
    pub fn grant_by_secret(&self, hash: Digest) -> Option<Grant> {
        self.grant(self.by_secret_hash.get(&hash)?)
    }

    pub fn grant_by_id(&self, id: &str) -> Option<Grant> {
        self.grant(self.tokens.get(id)?)
    }

    fn grant(&self, token: &Arc<Token>) -> Option<Grant> {
        let user = self.users.get(&token.user).filter(|user| !user.disabled)?;
        token
            .expires_at
            .is_none_or(|end| now() < end)
            .then(|| Grant {
                token: Arc::clone(token),
                actor: Actor {
                    user: Arc::clone(user),
                    kind: token.kind,
                    bounds: Arc::clone(&token.bounds),
                },
            })
    }

    pub fn user(&self, id: &UserId) -> Option<&Arc<User>> {
        self.users.get(id)
    }

    pub fn users(&self) -> impl Iterator<Item = &User> {
        self.users.values().map(|user| &**user)
    }

    pub fn projects(&self) -> impl Iterator<Item = &ProjectId> {
        self.projects.iter()
    }

    /// Each with the project that owns it.
    pub fn agents(&self) -> impl Iterator<Item = (&AgentId, &ProjectId)> {
        self.agents.iter()
    }

    pub fn mirrors(&self) -> impl Iterator<Item = &MirrorId> {
        self.mirrors.iter()
    }

    pub fn keys(&self) -> &[PublicKey] {
        &self.keys
    }

    pub fn rules(&self) -> Rules {
        self.rules
    }

    pub fn is_suspended(&self) -> bool {
        self.is_suspended
    }

    pub fn restored_at(&self) -> Option<Timestamp> {
        self.restored_at
    }

    /// The scope that `user` means by this name, if it exists.
    pub fn scope(&self, name: &Scope, user: &UserId) -> Option<ScopeId> {
        Some(match name {
            Scope::Builtin => ScopeId::Builtin,
            Scope::Org => ScopeId::Org,
            Scope::Agent(agent) => ScopeId::Agent {
                project: self.agents.get(agent)?.clone(),
                agent: agent.clone(),
            },
            Scope::Project(project) => self
                .projects
                .contains(project)
                .then(|| ScopeId::Project(project.clone()))?,
            Scope::Personal => ScopeId::Personal(user.clone()),
            Scope::Mirror(mirror) => self
                .mirrors
                .contains(mirror)
                .then(|| ScopeId::Mirror(mirror.clone()))?,
        })
    }

    /// Every scope that projects own.
    pub fn shared_scopes(&self) -> impl Iterator<Item = ScopeId> {
        let agents = self.agents().map(|(agent, project)| ScopeId::Agent {
            project: project.clone(),
            agent: agent.clone(),
        });
        self.projects().cloned().map(ScopeId::Project).chain(agents)
    }

    fn put_token(&mut self, row: token::Model) {
        let hash = row.secret_hash.as_deref().copied();
        if row.revoked_at.is_some() {
            self.tokens.remove(&row.id);
            hash.map(|hash| self.by_secret_hash.remove(&hash));
            return;
        }
        let token = Arc::new(Token {
            id: row.id.as_str().into(),
            form: *row.form,
            expires_at: row.expires_at,
            last_used_at: row.last_used_at.unwrap_or_default().into(),
            parent: row.parent,
            user: row.user.0,
            kind: *row.kind,
            bounds: row.bounds.0.into(),
        });
        self.by_secret_hash
            .extend(hash.map(|hash| (hash, Arc::clone(&token))));
        self.tokens.insert(row.id, token);
    }
}

#[derive(Default)]
struct Touched {
    tokens: Vec<String>,
    users: Vec<UserId>,
    projects: Vec<ProjectId>,
    agents: Vec<AgentId>,
    mirrors: bool,
    keys: bool,
    rules: bool,
    tenant: bool,
}

impl Touched {
    fn by(events: &[Event]) -> Self {
        let mut touched = Self::default();
        for event in events {
            match event {
                Event::UserCreated { user, .. }
                | Event::UserChanged { user, .. }
                | Event::MemberChanged { user, .. } => {
                    touched.users.push(user.clone());
                }
                Event::TokenCreated { token_id, .. } | Event::TokenRevoked { token_id } => {
                    touched.tokens.push(token_id.clone());
                }
                Event::ProjectCreated { project } => touched.projects.push(project.clone()),
                Event::AgentCreated { agent, .. } => touched.agents.push(agent.clone()),
                Event::MirrorCreated { .. } | Event::MirrorRemoved { .. } => touched.mirrors = true,
                Event::KeyRotated { .. } => touched.keys = true,
                Event::RulesChanged { .. } => touched.rules = true,
                Event::TenantSuspended | Event::TenantResumed => touched.tenant = true,
                _ => {}
            }
        }
        touched
    }
}

/// The first nodes of its maps.
const EMPTY_BYTES: usize = 16 << 10;

impl Projection for Access {
    const TOPIC: Topic = Topic::Access;

    fn bytes(&self) -> usize {
        EMPTY_BYTES + (self.tokens.len() + self.users.len() + self.agents.len()) * ROW_BYTES
    }

    async fn refresh(
        &mut self,
        db: &DbTransaction,
        tenant: &TenantId,
        events: Option<&[Event]>,
    ) -> Result<(), DbErr> {
        let touched = events.map(Touched::by);
        let touched = touched.as_ref();

        for user in find_users(db, tenant, touched.map(|touched| &*touched.users)).await? {
            self.users.insert(user.id.clone(), Arc::new(user));
        }

        let only = touched.map(|touched| &*touched.projects);
        let rows = find_all(db, project::Entity::of(tenant), project::Column::Id, only).await?;
        self.projects.extend(rows.into_iter().map(|row| row.id.0));

        let only = touched.map(|touched| &*touched.agents);
        let rows = find_all(db, agent::Entity::of(tenant), agent::Column::Id, only).await?;
        self.agents
            .extend(rows.into_iter().map(|row| (row.id.0, row.project.0)));

        let only = touched.map(|touched| &*touched.tokens);
        let mut tokens = token::Entity::of(tenant);
        if only.is_none() {
            let unexpired = token::Column::ExpiresAt
                .is_null()
                .or(token::Column::ExpiresAt.gt(now()));
            tokens = tokens
                .filter(token::Column::RevokedAt.is_null())
                .filter(unexpired);
        }
        for row in find_all(db, tokens, token::Column::Id, only).await? {
            self.put_token(row);
        }

        if touched.is_none_or(|touched| touched.mirrors) {
            let rows = mirror::Entity::of(tenant).all(db).await?;
            self.mirrors = rows.into_iter().map(|row| row.id.0).collect();
        }
        if touched.is_none_or(|touched| touched.keys) {
            let rows = signing_key::Entity::of(tenant).all(db).await?.into_iter();
            self.keys = rows
                .map(|row| PublicKey {
                    id: row.id,
                    x: row.public_key,
                    retired_at: row.retired_at,
                })
                .collect();
        }
        if touched.is_none_or(|touched| touched.tenant)
            && let Some(row) = tenant::Entity::of(tenant).one(db).await?
        {
            (self.is_suspended, self.restored_at) = (row.suspended_at.is_some(), row.restored_at());
        }
        if touched.is_none_or(|touched| touched.rules) {
            self.rules = find_rules(db, tenant).await?;
        }
        Ok(())
    }
}
