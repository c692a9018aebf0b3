//! A page of the web catalog, with few skills and with many.

use anyhow::{Result, ensure};
use reqwest::Method;
use reqwest::header::COOKIE;

use crate::backend::Backend;
use crate::measure::{Bench, Samples};
use crate::server::Server;
use crate::{api, generated, process, report};

const FEW: usize = 100;
const MANY: usize = 10_000;
const RUNS: usize = 101;

pub fn run(bench: &Bench) -> Result<String> {
    eprintln!("Browsing");
    let server = Server::start(&bench.binary, Backend::Embedded, &bench.scratch)?;
    let cookie = server.api.sign_in()?;
    let time = |query: &str| {
        Samples::of(RUNS, || {
            let path = format!("/projects/lab?{query}");
            let request = server.api.anonymous(Method::GET, &path);
            let mut page = String::new();
            let seconds = process::timed(|| {
                page = api::send(request.header(COOKIE, &cookie))?.text()?;
                Ok(())
            });
            let is_full = page.matches("class=\"name\"").count() == 50;
            ensure!(is_full, "`{query}` gave no full page");
            seconds
        })
    };
    let figure = |samples: &Samples| format!("{:.1} ms", samples.median() * 1000.0);

    push(bench, &server, 0..FEW)?;
    let few = time("")?;
    push(bench, &server, FEW..MANY)?;
    let many = time("")?;
    let rows = [
        ("A catalog page, 100 skills", figure(&few)),
        (
            "**A catalog page, 10,000 skills**",
            format!("**{}**", figure(&many)),
        ),
        ("**10,000 / 100**", report::ratio(&many, &few)),
        (
            "10,000 skills: the page after 9,900",
            figure(&time("offset=9900")?),
        ),
        (
            "10,000 skills: filtered by a tag",
            figure(&time("tag=group-7")?),
        ),
        ("10,000 skills: a search", figure(&time("q=tide+table")?)),
    ];
    let table = report::column(Backend::Embedded, &rows);
    Ok(format!(
        "{table}\nMedians of {RUNS} requests, each for 50 rows.\n"
    ))
}

fn push(bench: &Bench, server: &Server, numbers: std::ops::Range<usize>) -> Result<()> {
    let folder = process::fresh_folder(&bench.scratch)?;
    generated::write_recipes(&folder, numbers, "Look it up.")?;
    process::output(&mut bench.new_user()?.push(&server.api, &folder))?;
    Ok(())
}
