//! Who may change a provider.

use skillyard_api::ForTenant;
use skillyard_db::Write;
use skillyard_domain::{ProviderKind, Scope, TenantId};
use skillyard_platform::{
    ApiError, ApiResult, Authorized,
    rights::{AdministerTenant, Operate, SignedIn},
};

use super::Row;

pub(super) enum Editor {
    Admin(Authorized<AdministerTenant>),
    /// A `local` provider spends the server's own machine, so it is the operator's to give.
    Operator(Authorized<Operate>, TenantId),
}

impl Editor {
    pub async fn of(
        proof: &Authorized<SignedIn>,
        query: ForTenant,
        is_local: bool,
    ) -> ApiResult<Self> {
        let tenant = query.tenant.unwrap_or_else(|| proof.tenant().clone());
        if !is_local && tenant == *proof.tenant() {
            return proof.also_in(&Scope::Org).map(Self::Admin);
        }
        let operator = proof.also_in(&Scope::Org)?;
        let head = proof.db().head(&tenant).await?;
        head.ok_or_else(|| ApiError::no_such("tenant", &tenant))?;
        Ok(Self::Operator(operator, tenant))
    }

    pub fn tenant(&self) -> &TenantId {
        match self {
            Self::Admin(proof) => proof.tenant(),
            Self::Operator(_, tenant) => tenant,
        }
    }

    /// Whether they act in a tenant that they do not administer.
    pub fn is_guest(&self) -> bool {
        matches!(self, Self::Operator(proof, tenant)
            if proof.tenant() != tenant || !proof.actor.user.admin)
    }

    pub fn expect_own(&self, row: &Row) -> ApiResult<()> {
        if self.is_guest() && *row.kind != ProviderKind::Local {
            return Err(ApiError::forbidden(
                "that provider is the tenant's own, and not the operator's to change",
            ));
        }
        Ok(())
    }

    pub async fn begin(&self) -> ApiResult<Write> {
        Ok(match self {
            Self::Admin(proof) => proof.write().await?.into_write(),
            Self::Operator(proof, tenant) if proof.tenant() == tenant => {
                proof.write().await?.into_write()
            }
            Self::Operator(proof, tenant) => proof.write_in(tenant).await?,
        })
    }
}
