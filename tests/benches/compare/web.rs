//! A page of the web catalog, with few skills and with many.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use reqwest::blocking::Client;
use reqwest::header::{COOKIE, SET_COOKIE};
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::measure::{Bench, Samples};
use crate::server::Server;
use crate::{process, report};

const FEW: usize = 100;
const MANY: usize = 10_000;
const RUNS: usize = 101;

pub fn run(bench: &Bench) -> Result<String> {
    eprintln!("Browsing");
    let server = Server::start(&bench.binary, Backend::Embedded, &bench.scratch)?;
    let http = Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()?;
    let cookie = sign_in(&http, &server)?;
    let time = |query: &str| -> Result<Samples> {
        let mut samples = Samples::default();
        for _ in 0..RUNS {
            let (start, url) = (
                Instant::now(),
                format!("{}/projects/lab?{query}", server.url),
            );
            let page = http.get(url).header(COOKIE, &cookie).send()?.text()?;
            samples.add(start.elapsed().as_secs_f64());
            ensure!(
                page.matches("class=\"name\"").count() == 50,
                "`{query}` gave no full page"
            );
        }
        Ok(samples)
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

fn sign_in(http: &Client, server: &Server) -> Result<String> {
    let ask = http.post(format!("{}/api/v1/browser-links", server.url));
    let link: Value = ask
        .bearer_auth(&server.token)
        .json(&json!({}))
        .send()?
        .json()?;
    let entered = http.get(link["url"].as_str().context("no `url`")?).send()?;
    let cookie = entered.headers().get(SET_COOKIE).context("no cookie")?;
    Ok(cookie.to_str()?.split(';').take(1).collect())
}

fn push(bench: &Bench, server: &Server, numbers: std::ops::Range<usize>) -> Result<()> {
    let folder = process::fresh_folder(&bench.scratch)?;
    for number in numbers {
        let (skill, tag) = (folder.join(format!("port-{number}")), number % 40);
        fs::create_dir(&skill)?;
        fs::write(
            skill.join("SKILL.md"),
            format!(
                "---\nname: port-{number}\ndescription: Reads the tide table of port {number}, \
                 and says when a ship can leave.\ntags: [group-{tag}]\n---\n\nLook it up.\n"
            ),
        )?;
    }
    process::output(&mut bench.new_user()?.push(server, &folder))?;
    Ok(())
}
