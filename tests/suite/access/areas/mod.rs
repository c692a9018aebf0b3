//! The rows of features that need things of their own to act on.

mod clients;
mod endpoints;
mod evaluations;
mod inventory;
mod job_files;
mod jobs;
mod kubernetes;
pub mod mirrors;
mod recall;
mod scanning;
mod signatures;
mod transfer;

use super::world::World;

pub struct Area {
    /// As in the table: the route, what each caller gets, and a body.
    pub rows: fn() -> Vec<(String, &'static str, &'static str)>,
    /// The value of a placeholder in one of its routes, made afresh. None leaves it to the world.
    pub fill: fn(&World, route: &str, placeholder: &str) -> Option<String>,
}

pub const AREAS: &[Area] = &[
    clients::AREA,
    evaluations::AREA,
    endpoints::AREA,
    kubernetes::AREA,
    job_files::AREA,
    jobs::AREA,
    transfer::AREA,
    inventory::AREA,
    recall::AREA,
    signatures::AREA,
    scanning::AREA,
    mirrors::AREA,
];

fn owned(rows: &[(&str, &'static str, &'static str)]) -> Vec<(String, &'static str, &'static str)> {
    let own = |&(route, expected, body): &(&str, _, _)| (route.to_owned(), expected, body);
    rows.iter().map(own).collect()
}
