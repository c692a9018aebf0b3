//! Changing a manifest, and keeping its comments and layout.

use anyhow::{Context as _, Result};
use serde::Serialize;
use skillyard_client::Address;
use skillyard_installer::{Requirement, Subscription};
use skillyard_skill::SkillName;
use toml_edit::{Array, DocumentMut, InlineTable, Item, Value};

use super::Project;
use crate::{error::Failure, installing::TargetArgs};

const BOM: &str = "\u{feff}";

pub(crate) struct Editor<'a> {
    project: &'a Project,
    document: DocumentMut,
    subscriptions: Vec<Subscription>,
}

impl<'a> Editor<'a> {
    pub fn new(project: &'a Project) -> Result<Self> {
        let text = project.text.trim_start_matches(BOM).replace("\r\n", "\n");
        Ok(Self {
            document: text.parse()?,
            subscriptions: project.manifest.subscriptions().cloned().collect(),
            project,
        })
    }

    pub fn finish(self) -> Result<Project> {
        let (old, mut text) = (&self.project.text, self.document.to_string());
        if old.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if old.starts_with(BOM) {
            text.insert_str(0, BOM);
        }
        self.project.location.with_text(text)
    }

    pub fn set(&mut self, key: &str, text: impl ToString) {
        assign(&mut self.document[key], text.to_string().into());
    }

    pub fn set_registry(&mut self, address: &Address) {
        self.set("registry", address);
    }

    /// A new manifest gets the default target, so that it means the same on every machine.
    pub fn add_targets(&mut self, named: &TargetArgs) -> Result<()> {
        let (location, manifest) = (&self.project.location, &self.project.manifest);
        let mut agents: Vec<_> = named.agents.iter().map(|agent| agent.name).collect();
        if named.is_empty() && manifest.targets.is_empty() && manifest.dirs.is_empty() {
            agents.push(location.default_agent());
        }
        for name in agents {
            self.include("targets", name)?;
        }
        for dir in &named.dirs {
            self.include("dirs", &location.spell_dir(dir)?)?;
        }
        Ok(())
    }

    /// Another version or scope replaces the entry. Another skill may not, unless by `force`.
    pub fn require(&mut self, local: &SkillName, new: &Requirement, force: bool) -> Result<()> {
        let mut skills = self.project.manifest.skills();
        if let Some((name, old)) = skills.find(|(name, _)| name.portable() == local.portable())
            && (old.source != new.source
                || old.wanted(name).name.key() != new.wanted(local).name.key())
            && !force
        {
            let (other, from) = (old.wanted(name).name, old.source.as_deref());
            let from = from.unwrap_or("the registry");
            let message = format!("`{local}` already stands for `{other}` from {from}");
            return Err(Failure::new("other_source", message)
                .hint("Use `--as NAME` to add it beside that, or `--force` to replace that")
                .into());
        }
        let mut table = inline(new)?;
        let value = match (table.len(), table.get("version")) {
            (0, _) => "*".into(),
            (1, Some(version)) => version.clone(),
            _ => std::mem::take(&mut table).into(),
        };
        let key = self.key_of(local).unwrap_or_else(|| local.to_string());
        let skills = self.document.entry("skills").or_insert(toml_edit::table());
        assign(&mut skills[&key], value);
        Ok(())
    }

    /// Whether it was listed.
    pub fn forget(&mut self, local: &SkillName) -> bool {
        let removed = self.key_of(local).and_then(|key| {
            let skills = self.document.get_mut("skills")?.as_table_like_mut()?;
            skills.remove(&key)
        });
        removed.is_some()
    }

    pub fn subscribe(&mut self, new: Subscription) -> Result<()> {
        if self.subscriptions.contains(&new) {
            return Ok(());
        }
        let table = inline(&new)?;
        if let Some(Item::ArrayOfTables(tables)) = self.document.get_mut("subscribe") {
            tables.push(table.into_table());
        } else {
            let word = table.get("scope").filter(|_| table.len() == 1).cloned();
            push(self.array("subscribe")?, word.unwrap_or(table.into()));
        }
        self.subscriptions.push(new);
        Ok(())
    }

    /// Whether any was picked.
    pub fn unsubscribe(&mut self, picks: impl Fn(&Subscription) -> bool) -> bool {
        let before = self.subscriptions.len();
        while let Some(index) = self.subscriptions.iter().position(&picks) {
            self.subscriptions.remove(index);
            match self.document.get_mut("subscribe") {
                Some(Item::ArrayOfTables(tables)) => _ = tables.remove(index),
                Some(Item::Value(Value::Array(array))) => {
                    let removed = array.remove(index);
                    // What precedes a value holds the comment on the line before it.
                    if let (Some(next), Some(prefix)) =
                        (array.get_mut(index), removed.decor().prefix())
                    {
                        next.decor_mut().set_prefix(prefix.clone());
                    }
                }
                _ => {}
            }
        }
        self.subscriptions.len() < before
    }

    fn key_of(&self, local: &SkillName) -> Option<String> {
        let is_it = |key: &&str| {
            key.parse::<SkillName>()
                .is_ok_and(|it| it.portable() == local.portable())
        };
        let skills = self.document.get("skills")?.as_table_like()?;
        skills
            .iter()
            .map(|(key, _)| key)
            .find(is_it)
            .map(str::to_owned)
    }

    fn include(&mut self, key: &str, word: &str) -> Result<()> {
        let array = self.array(key)?;
        if !array.iter().any(|it| it.as_str() == Some(word)) {
            push(array, word.into());
        }
        Ok(())
    }

    fn array(&mut self, key: &str) -> Result<&mut Array> {
        let item = self.document.entry(key);
        let item = item.or_insert(toml_edit::value(Array::new()));
        item.as_array_mut()
            .with_context(|| format!("`{key}` is not a list"))
    }
}

/// Keeps the comment beside what was there.
fn assign(place: &mut Item, mut value: Value) {
    *value.decor_mut() = place
        .as_value()
        .map(Value::decor)
        .cloned()
        .unwrap_or_default();
    *place = Item::Value(value);
}

/// On a line of its own, if the last is.
fn push(array: &mut Array, mut value: Value) {
    let prefix = array
        .iter()
        .last()
        .and_then(|it| it.decor().prefix()?.as_str());
    let indent = prefix.and_then(|it| Some(it.rsplit_once('\n')?.1.to_owned()));
    value.decor_mut().clear();
    if let Some(indent) = indent {
        let comment = array.trailing().as_str().unwrap_or_default().trim_end();
        value.decor_mut().set_prefix(format!("{comment}\n{indent}"));
        array.set_trailing("\n");
    }
    array.push_formatted(value);
}

fn inline(entry: &impl Serialize) -> Result<InlineTable> {
    let document: DocumentMut = toml::to_string(entry)?.parse()?;
    Ok(document.into_table().into_inline_table())
}
