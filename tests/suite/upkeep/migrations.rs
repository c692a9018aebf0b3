//! `admin migrate`, and schemas of other releases.

use std::thread;

use sea_orm::{ConnectionTrait, TransactionTrait};
use skillyard_db::schema;

use super::{FILE, back_up, embedded, rows, successor};
use crate::support::{Backend, Process, tree, write};

#[test]
fn a_newer_schema_is_refused() {
    let home = Backend::chosen().home();
    home.ok(&["admin", "migrate"]);
    assert!(home.ok(&["admin", "migrate"]).stdout.contains("up to date"));
    rows::execute(
        &home,
        "INSERT INTO seaql_migrations VALUES ('m9999_later', 1)",
    );
    for command in [
        &["serve", "--listen", "127.0.0.1:0"][..],
        &["admin", "migrate"],
        &["admin", "backup", FILE],
        &["admin", "verify"],
        &["admin", "gc"],
    ] {
        home.refused(command, &["newer than this program", "m9999_later"]);
    }
}

#[test]
#[ignore = "needs Postgres and S3"]
fn of_several_migrations_at_once_one_does_the_work_with_only_a_url() {
    let unneeded = [
        "SKILLYARD_SECRET_KEY",
        "SKILLYARD_BLOB",
        "SKILLYARD_DATA_DIR",
        "AWS",
    ];
    let home = Backend::Team.home().without_env(&unneeded);
    let migrate = || home.ok(&["admin", "migrate", "--json"]).json()["steps"].clone();
    let mut steps = thread::scope(|scope| {
        let all = [(); 4].map(|()| scope.spawn(migrate));
        all.map(|it| it.join().unwrap().as_array().unwrap().len())
    });
    steps.sort_unstable();
    assert_eq!(steps, [0, 0, 0, schema::steps().len()]);
    assert!(tree(home.path()).is_empty());
}

#[test]
fn an_older_schema_is_backed_up_as_it_is_and_migrated_by_the_restore() {
    /// From before jobs had files.
    const STEPS: usize = 13;
    let mut server = embedded();
    server.admin.publish("tides", "Text.");
    server.kill();
    let (data, old) = (
        server.home().path().join("data"),
        successor(Backend::Embedded, server.home()),
    );
    for name in tree(&data.join("blobs")).into_keys() {
        let bytes = std::fs::read(data.join("blobs").join(&name)).unwrap();
        write(&old.path().join("data/blobs").join(name), bytes);
    }
    rows::with(&old, async |db| {
        let transaction = db.begin().await.unwrap();
        schema::migrate(&transaction, Some(STEPS)).await.unwrap();
        transaction.commit().await.unwrap();
        let mut copy = format!("ATTACH '{}' AS new;", data.join("skillyard.db").display());
        for schema::Table { name, columns } in schema::tables(STEPS).await.unwrap() {
            let columns = Vec::from_iter(columns.iter().map(|(it, _)| format!("[{it}]"))).join(",");
            copy += &format!("INSERT INTO main.{name} SELECT {columns} FROM new.{name};");
        }
        db.execute_unprepared(&copy).await.unwrap();
    });

    let file = back_up(&old, FILE);
    old.refused(&["admin", "verify"], &["older than this program"]);
    let target = successor(Backend::chosen(), &old);
    target.ok(&["admin", "restore", &file, "--keep-tokens"]);
    Process::serve(&target).first_admin().live("tides");
}
