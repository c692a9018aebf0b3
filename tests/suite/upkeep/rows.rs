//! Reading and writing a server's database directly, with nothing of the product's own code.

use std::collections::BTreeMap;

use sea_orm::{ConnectionTrait, Database, DatabaseConnection, Statement};

use crate::support::{Home, sql};

/// Each table's rows in order, with every value in hex.
pub type Dump = BTreeMap<String, Vec<String>>;

struct Column {
    name: String,
    kind: String,
    is_nullable: bool,
}

fn url(home: &Home) -> String {
    let file = home.path().join("data/skillyard.db");
    let postgres = home.env("SKILLYARD_DATABASE_URL").map(str::to_owned);
    postgres.unwrap_or_else(|| format!("sqlite://{}?mode=rwc", file.display()))
}

pub fn execute(home: &Home, statements: &str) {
    sql(&url(home), statements);
}

pub fn with<T>(home: &Home, work: impl AsyncFnOnce(&DatabaseConnection) -> T) -> T {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build().unwrap().block_on(async {
        let db = Database::connect(url(home)).await.unwrap();
        let outcome = work(&db).await;
        db.close().await.unwrap();
        outcome
    })
}

async fn texts(db: &DatabaseConnection, query: &str) -> Vec<String> {
    let query = Statement::from_string(db.get_database_backend(), query);
    let rows = db.query_all_raw(query).await.unwrap();
    Vec::from_iter(rows.iter().map(|row| row.try_get_by_index(0).unwrap()))
}

fn is_postgres(home: &Home) -> bool {
    home.env("SKILLYARD_DATABASE_URL").is_some()
}

fn tables(home: &Home) -> BTreeMap<String, Vec<Column>> {
    let query = if is_postgres(home) {
        "SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable) \
         FROM information_schema.columns WHERE table_schema = 'public' ORDER BY ordinal_position"
    } else {
        "SELECT concat_ws(' ', t.name, c.name, lower(c.type), iif(c.[notnull], 'NO', 'YES')) \
         FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' ORDER BY c.cid"
    };
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for line in with(home, async |db| texts(db, query).await) {
        let words: Vec<_> = line.split(' ').collect();
        tables.entry(words[0].to_owned()).or_default().push(Column {
            name: format!("\"{}\"", words[1]),
            kind: words[2].to_owned(),
            is_nullable: words[3] == "YES",
        });
    }
    tables.remove("seaql_migrations");
    tables
}

pub fn dump(home: &Home, tenant: &str) -> Dump {
    let hex = |Column { name, kind, .. }: &Column| match (is_postgres(home), &**kind) {
        (false, _) => format!("iif({name} IS NULL, '-', lower(hex({name})))"),
        (true, "bytea") => format!("coalesce(encode({name}, 'hex'), '-')"),
        (true, kind) => {
            let cast = if kind == "boolean" { "::int" } else { "" };
            format!("coalesce(encode(convert_to({name}{cast}::text, 'UTF8'), 'hex'), '-')")
        }
    };
    let tables = tables(home);
    with(home, async |db| {
        let mut dump = Dump::new();
        for (table, columns) in tables {
            let cells = Vec::from_iter(columns.iter().map(hex)).join(" || ',' || ");
            let query = format!("SELECT {cells} FROM {table} WHERE tenant = '{tenant}'");
            let mut rows = texts(db, &query).await;
            rows.sort();
            dump.insert(table, rows);
        }
        dump
    })
}

/// Gives the tenant rows of extreme values in every table, whichever there are, but `except`.
pub fn fill(home: &Home, tenant: &str, except: &[&str]) {
    let bytes = |hex| match is_postgres(home) {
        true => format!("decode('{hex}', 'hex')"),
        false => format!("x'{hex}'"),
    };
    let value = |column: &Column, is_first| match (&*column.kind, is_first) {
        _ if column.name == "\"tenant\"" => format!("'{tenant}'"),
        (_, false) if column.is_nullable => "NULL".to_owned(),
        ("text", true) => "'null \\N ''\"\u{1f30a}\r\n'".to_owned(),
        ("text", false) => "''".to_owned(),
        ("boolean", flag) => flag.to_string(),
        ("blob" | "bytea", true) => bytes("00ff0a80"),
        ("blob" | "bytea", false) => bytes(""),
        (_, true) => i64::MAX.to_string(),
        (_, false) => (i64::MIN + 1).to_string(),
    };
    let mut statements = String::new();
    for (table, columns) in tables(home) {
        for is_first in [true, false]
            .into_iter()
            .filter(|_| !except.contains(&&*table))
        {
            let values = Vec::from_iter(columns.iter().map(|it| value(it, is_first))).join(", ");
            statements += &format!("INSERT INTO {table} VALUES ({values}) ON CONFLICT DO NOTHING;");
        }
    }
    execute(home, &statements);
}
