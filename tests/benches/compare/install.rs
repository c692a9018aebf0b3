//! Installing and keeping current, beside `tar xzf` and npm's `skills`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::backend::Backend;
use crate::clients::{SkillsCli, git_clone};
use crate::corpus::SKILLS;
use crate::measure::{Bench, EVERYTHING, Installs, Samples};
use crate::process::{self, fresh_folder};
use crate::report::{self, ratio, time};
use crate::server::Server;
use crate::setting;
use crate::tarball::Tarball;

const RUNS: usize = 5;

/// In seconds.
#[derive(Default)]
struct Figures {
    ours: Installs,
    skills_all: Samples,
    skills_one: Samples,
    first_sync: Samples,
    sync: Samples,
    update: Samples,
    cold_clone: Samples,
    warm_clone: Samples,
}

/// Returns a Markdown table.
pub fn run(bench: &Bench) -> Result<String> {
    let runs = setting("SKILLYARD_BENCH_RUNS").map_or(Ok(RUNS), |runs| runs.parse());
    let runs = runs.ok().filter(|&runs| runs > 0);
    let runs = runs.context("SKILLYARD_BENCH_RUNS must be a number above 0")?;
    eprintln!("Installing beside other clients");
    let (scratch, tree) = (&bench.scratch, fresh_folder(&bench.scratch)?);
    let server = bench.loaded_server()?;
    process::output(&mut bench.new_user()?.install(&server.api, EVERYTHING, &tree))?;
    let tarball = Tarball::of(&tree, &bench.corpus.names(), scratch)?;
    let skills = SkillsCli::mirroring(&server, scratch)?;
    drop(server);

    let one = &bench.corpus.median_skill().name;
    let mut figures = Figures::default();
    for _ in 0..runs {
        // A new server has packed nothing for git, and has no edit from the run before.
        let server = bench.loaded_server()?;
        figures.cold_clone.add(git_clone(&server, scratch)?);
        figures.warm_clone.add(git_clone(&server, scratch)?);
        idle_sync(bench, &server, &mut figures)?;
        bench.install(&server, &tarball, &mut figures.ours)?;
        figures.skills_all.add(skills.add("*", SKILLS, scratch)?);
        figures.skills_one.add(skills.add(one, 1, scratch)?);
        figures.update.add(update(bench, &server, &tree.join(one))?);
    }
    Ok(render(&figures, runs))
}

fn idle_sync(bench: &Bench, server: &Server, figures: &mut Figures) -> Result<()> {
    let user = bench.new_user()?;
    process::output(&mut user.add(&server.api, EVERYTHING, "skills"))?;
    bench.corpus.verify_in(&user.home.join("skills"))?;
    for samples in [&mut figures.first_sync, &mut figures.sync] {
        samples.add(process::seconds(&mut user.sync(&server.api))?);
    }
    Ok(())
}

/// With the corpus installed, of which one file has changed since: the `SKILL.md` of `source`.
fn update(bench: &Bench, server: &Server, source: &Path) -> Result<f64> {
    let (user, folder) = (bench.new_user()?, fresh_folder(&bench.scratch)?);
    process::output(&mut user.install(&server.api, EVERYTHING, &folder))?;
    let edited = fs::read_to_string(source.join("SKILL.md"))? + "\nOne more line.\n";
    fs::write(source.join("SKILL.md"), &edited)?;
    process::output(&mut bench.new_user()?.push(&server.api, source))?;

    let seconds = process::seconds(&mut user.update(&server.api, &folder))?;
    let installed = folder.join(&bench.corpus.median_skill().name);
    let arrived = fs::read_to_string(installed.join("SKILL.md"))? == edited;
    ensure!(arrived, "`update` left {} as it was", installed.display());
    Ok(seconds)
}

fn render(figures: &Figures, runs: usize) -> String {
    let Installs { all, one, tar } = &figures.ours;
    let Figures {
        skills_all,
        skills_one,
        sync,
        update,
        cold_clone,
        warm_clone,
        ..
    } = figures;
    let rows = [
        ("Install the corpus", time(all)),
        ("`tar xzf` of the same tree", time(tar)),
        ("`skills` installs the corpus from nginx", time(skills_all)),
        ("**Install time / `tar` time**", ratio(all, tar)),
        (
            "**`skills` time / ours, the corpus**",
            ratio(skills_all, all),
        ),
        ("Install one skill", time(one)),
        ("`skills` installs one from nginx", time(skills_one)),
        (
            "**`skills` time / ours, one skill**",
            ratio(skills_one, one),
        ),
        ("`sync` of the corpus, with nothing to do", time(sync)),
        ("**`sync` time / `tar` time**", ratio(sync, tar)),
        (
            "The first such `sync` after a change",
            time(&figures.first_sync),
        ),
        ("`update --all` after one file changed", time(update)),
        ("**`update` time / `tar` time**", ratio(update, tar)),
        ("Shallow `git clone`, the server's first", time(cold_clone)),
        ("**First clone time / `tar` time**", ratio(cold_clone, tar)),
        ("Shallow `git clone`, again", time(warm_clone)),
        ("**Second clone time / `tar` time**", ratio(warm_clone, tar)),
    ];
    format!(
        "{}\nMedians of {runs} runs. Each client delivered {SKILLS} of {SKILLS} skills.\n",
        report::column(Backend::Embedded, &rows)
    )
}
