//! Holds the list that opens a bundle to its signatures.

use rayon::prelude::*;
use skillyard_api::{Bundle, Bundled};
use skillyard_signing::{Error as Unsigned, Keys, Subject};

use crate::verify::Selection;
use crate::{Approval, BundleError, Error, Trust};

/// Gives the bundle's keys, and what `trust` did not know yet.
pub(crate) fn verify(
    bundle: &Bundle,
    selection: &Selection<'_>,
    trust: Option<&Trust>,
) -> Result<(Keys, Vec<Approval>), Error> {
    let keys = bundle
        .keys
        .verify(&bundle.tenant)
        .map_err(BundleError::Keys)?;
    trust.map_or(Ok(()), |trust| trust.check(&bundle.tenant, &keys))?;
    let check = |skill: &Bundled| {
        let subject = Subject {
            tenant: &bundle.tenant,
            scope: &skill.scope,
            user: Some(&bundle.user),
            name: &skill.name,
            version_id: skill.version_id,
        };
        let unsigned = |cause| BundleError::Signature {
            name: skill.name.clone(),
            cause,
        };
        let kept = trust.and_then(|it| it.kept(&subject).find(|it| it.signer == keys.current));
        let sent = skill.envelope.as_deref();
        let new = match sent.filter(|sent| kept.is_none_or(|it| it.envelope != **sent)) {
            Some(envelope) => Some(Approval {
                signer: keys.current,
                statement: subject.verify(envelope, &keys.current).map_err(unsigned)?,
                envelope: envelope.clone(),
            }),
            None => None,
        };
        let Some(Approval { statement, .. }) = new.as_ref().or(kept) else {
            let is_draft = selection.may_be_draft(skill);
            return is_draft
                .then_some(None)
                .ok_or_else(|| unsigned(Unsigned::Missing));
        };
        match trust.and_then(|trust| trust.newer_than(statement)) {
            Some(seen) if !selection.pins(skill, bundle) => Err(BundleError::Replayed {
                name: skill.name.clone(),
                generation: statement.generation,
                seen,
            }),
            _ => Ok(new),
        }
    };
    // Starting the threads costs more than a few signatures do.
    let sent = bundle.skills.iter().filter(|it| it.envelope.is_some());
    let new: Result<Vec<_>, _> = match sent.count() {
        ..8 => bundle.skills.iter().map(check).collect(),
        _ => bundle.skills.par_iter().map(check).collect(),
    };
    Ok((keys, new?.into_iter().flatten().collect()))
}
