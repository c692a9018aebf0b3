//! The names by which Python imports skills.

use std::collections::BTreeMap;

use skillyard_skill::SkillName;

/// Holds every skill, whatever else has its name.
const GROUP: &str = "skills";

#[derive(Debug, Clone, Copy)]
pub struct PythonSkill<'a> {
    pub name: &'a SkillName,
    pub collection: Option<&'a SkillName>,
    pub has_kernel: bool,
}

/// Each package name, with the position of the skill that it means. Of rivals the first wins.
///
/// Only a skill with a kernel is a top-level package. One that merely teaches `scanpy` would
/// otherwise make `import scanpy` succeed where that library is not installed.
pub fn package_names(skills: &[PythonSkill<'_>]) -> BTreeMap<String, usize> {
    let mut names = BTreeMap::new();
    let kernels = || skills.iter().enumerate().filter(|(_, it)| it.has_kernel);
    let own = kernels().flat_map(|(at, it)| top_level(it.name).map(move |name| (name, at)));
    let renamed = kernels().map(|(at, it)| (it.name.module(), at));
    for (name, at) in own.chain(renamed).filter(|(name, _)| name != GROUP) {
        names.entry(name).or_insert(at);
    }
    for (at, skill) in skills.iter().enumerate() {
        let collection = skill.collection.into_iter().flat_map(top_level);
        let groups = collection.filter(|group| !names.contains_key(group));
        for group in groups.chain([GROUP.to_owned()]).collect::<Vec<_>>() {
            for last in spellings(skill.name) {
                names.entry(format!("{group}.{last}")).or_insert(at);
            }
        }
    }
    names
}

/// With underscores and, for `importlib.import_module`, as its folder is written.
fn spellings(name: &SkillName) -> impl Iterator<Item = String> {
    let folder = name.folder();
    let plain = folder.replace(['-', '.'], "_");
    let written = (folder != plain && !folder.contains('.')).then_some(folder);
    [plain].into_iter().chain(written)
}

/// Not what the standard library has.
fn top_level(name: &SkillName) -> impl Iterator<Item = String> {
    let module = name.module();
    spellings(name).filter(move |it| *it == module || it.contains('-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is `[COLLECTION/]NAME`, with `!` after one that has no kernel.
    fn names(written: &[&str]) -> String {
        let name = |text: &str| text.trim_end_matches('!').parse::<SkillName>().unwrap();
        let owned: Vec<_> = (written.iter())
            .map(|it| match it.split_once('/') {
                Some((id, own)) => (name(own), Some(name(id)), !it.ends_with('!')),
                None => (name(it), None, !it.ends_with('!')),
            })
            .collect();
        let skills = owned
            .iter()
            .map(|(name, collection, has_kernel)| PythonSkill {
                name,
                collection: collection.as_ref(),
                has_kernel: *has_kernel,
            });
        let found = package_names(&skills.collect::<Vec<_>>());
        Vec::from_iter(found.iter().map(|(name, at)| format!("{name}={at}"))).join(" ")
    }

    #[test]
    fn a_skill_has_every_spelling_that_is_free() {
        assert_eq!(
            names(&["bio/a-b"]),
            "a-b=0 a_b=0 bio.a-b=0 bio.a_b=0 skills.a-b=0 skills.a_b=0"
        );
        assert_eq!(names(&["scanpy!"]), "skills.scanpy=0");
        assert_eq!(names(&["skills"]), "skills.skills=0");
        assert_eq!(names(&["a.org"]), "a_org=0 skills.a_org=0");
        assert_eq!(names(&["bio/a!", "bio"]), "bio=1 skills.a=0 skills.bio=1");
    }

    #[test]
    fn the_standard_library_keeps_its_names() {
        assert_eq!(names(&["winreg"]), "skills.winreg=0 winreg_skill=0");
        assert_eq!(names(&["os/path!"]), "skills.path=0");
        assert_eq!(
            names(&["json", "json_skill"]),
            "json_skill=1 skills.json=0 skills.json_skill=1"
        );
    }
}
