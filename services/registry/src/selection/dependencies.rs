//! Adding what the chosen skills depend on, and refusing those whose needs cannot be met.

use std::sync::Arc;

use skillyard_api::{Refused, Wanted};
use skillyard_domain::{Dependencies, Need, Scope, SkillSpec, Unmet};
use skillyard_platform::ApiError;

use super::{Chosen, Selection};

impl Selection<'_> {
    pub(super) async fn add_dependencies(&mut self) {
        let depends = |chosen: &Chosen| !chosen.skill.content().traits.depends.is_empty();
        if !self.chosen.values().any(depends) {
            return;
        }
        let roots: Vec<_> = self.chosen.keys().cloned().collect();
        let (mut graph, mut pending) = (Dependencies::default(), roots.clone());
        while let Some(key) = pending.pop() {
            let skill = &self.chosen[&key].skill;
            let (scope, traits) = (skill.scope.clone(), Arc::clone(&skill.content().traits));
            let mut needs = Vec::with_capacity(traits.depends.len());
            for written in &traits.depends {
                needs.push(self.need(&scope, written, &mut pending).await);
            }
            graph.insert(key, needs);
        }

        let closure = graph.close(roots.iter().map(String::as_str));
        for (key, fault) in &closure.faults {
            self.refused.push(Refused {
                name: self.chosen[key].skill.live.name.to_string(),
                code: fault.code().to_owned(),
                message: fault.to_string(),
            });
        }
        self.chosen.retain(|key, chosen| {
            chosen.depends = graph.of(key).map(str::to_owned).collect();
            closure.keys.contains(key)
        });
    }

    /// What is chosen for the first time goes on `pending`.
    async fn need(&mut self, dependent: &Scope, written: &str, pending: &mut Vec<String>) -> Need {
        let unmet = |cause: &dyn ToString| Unmet {
            wanted: written.to_owned(),
            cause: cause.to_string(),
        };
        let spec: SkillSpec = written.parse().map_err(|cause| unmet(&cause))?;
        let wanted = Wanted::from(spec);
        let key = wanted.local_key();
        let taken = self.chosen.get(&key).map(|it| it.skill.content().id);
        if wanted.name.is_collection() {
            return Err(unmet(&"only a skill can be depended on"));
        } else if taken.is_none() && self.named.contains(&key) {
            return Err(unmet(&"it was refused"));
        } else if taken.is_some() && wanted.scope.is_none() && wanted.version.is_none() {
            return Ok(key);
        }
        let found = self.finder.find_for(dependent, &wanted).await;
        let skill = found.map_err(|error| unmet(&ApiError::from(error).about(written).message))?;
        match taken {
            Some(id) if id == skill.content().id => {}
            Some(_) => return Err(unmet(&"another version of it is being installed")),
            None => {
                let pin = wanted.version;
                let chosen = Chosen {
                    pin,
                    ..skill.into()
                };
                self.chosen.insert(key.clone(), chosen);
                pending.push(key.clone());
            }
        }
        Ok(key)
    }
}
