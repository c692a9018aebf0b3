//! TLS to Postgres, Redis and S3, under an authority of the operator's own.

use serde_json::json;

use crate::support::{Backend, Home, Server, provided, sql};

/// Settings that reach all three over TLS, and trust no authority but the machine's.
pub fn over_tls() -> Home {
    let home = Backend::Team.home().without_env(&["AWS_ALLOW_HTTP"]);
    let database = home.env("SKILLYARD_DATABASE_URL").unwrap();
    let database = database.replace("sslmode=disable", "sslmode=verify-full");
    let redis = provided("SKILLYARD_TEST_REDIS_TLS_URL");
    home.with_env("SKILLYARD_DATABASE_URL", &database)
        .with_env("SKILLYARD_REDIS_URL", &redis)
        .with_env("AWS_ENDPOINT", &provided("SKILLYARD_TEST_S3_TLS_ENDPOINT"))
}

fn trusting(home: Home) -> Home {
    home.with_env("SSL_CERT_FILE", &provided("SKILLYARD_TEST_AUTHORITY"))
}

fn database_of(home: &Home) -> String {
    home.env("SKILLYARD_DATABASE_URL").unwrap().to_owned()
}

#[test]
#[ignore = "needs Postgres, Redis and S3"]
fn all_three_work_over_tls() {
    let mut server = Server::start_in(trusting(over_tls()));
    server.admin.publish("tides", "One.");
    server.restart();
    let file = (server.admin).get("/api/v1/projects/lab/skills/tides/files/SKILL.md");
    assert!(file.text().contains("One."), "{file:?}");
    let metrics = || server.admin.get("/metrics").text();
    crate::support::eventually("Redis answers", || metrics().contains("redis_connected 1"));
    sql(
        &database_of(server.home()).replace("verify-full", "disable"),
        "DO $$ BEGIN ASSERT (
            SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
            WHERE datname = current_database() AND pid <> pg_backend_pid()
                AND backend_type = 'client backend'
        ); END $$",
    );
}

#[test]
#[ignore = "needs Postgres, Redis and S3"]
fn none_takes_a_certificate_of_an_unknown_authority() {
    let home = over_tls();
    let serve = ["serve", "--listen", "127.0.0.1:0"];
    home.refused(&serve, &["SKILLYARD_DATABASE_URL", "UnknownIssuer"]);

    // Postgres alone is told of the authority.
    let authority = provided("SKILLYARD_TEST_AUTHORITY");
    let database = format!("{}&sslrootcert={authority}", database_of(&home));
    let server = Server::start_in(home.with_env("SKILLYARD_DATABASE_URL", &database));
    let refusal = server.admin.put_recipe("tides", "One.", json!({}));
    refusal.error(503, "unavailable");
    assert!((server.admin.get("/metrics").text()).contains("redis_connected 0"));
}

#[test]
#[ignore = "needs Postgres, Redis and S3"]
fn postgres_must_have_the_name_that_was_asked_for() {
    let home = trusting(over_tls());
    let database = database_of(&home).replace("@127.0.0.1", "@localhost");
    let home = home.with_env("SKILLYARD_DATABASE_URL", &database);
    home.refused(
        &["serve", "--listen", "127.0.0.1:0"],
        &["not valid for name"],
    );
}
