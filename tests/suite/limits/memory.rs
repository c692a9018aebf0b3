//! Tenants that push one another out of a replica's memory.

use serde_json::json;

use crate::support::{Backend, Server, column};

#[test]
fn with_room_for_one_tenant_each_is_still_served_what_is_current() {
    let home = (Backend::chosen().home())
        .with_env("SKILLYARD_CATALOG_CACHE_BYTES", "1")
        .with_env("SKILLYARD_SEARCH_CACHE_BYTES", "1");
    let server = Server::start_in(home);
    let other = server.admin.tenant("other");
    other
        .post("/api/v1/projects", json!({ "id": "lab" }))
        .expect(201);
    for round in 0..3 {
        let tenants = [(&server.admin, "ours"), (&other, "theirs")];
        for (admin, name) in tenants {
            admin.put_recipe(name, &format!("Mind the reef{round}x."), json!({}));
        }
        for (admin, name) in tenants {
            assert_eq!(admin.live(name)["number"], round + 1);
            let search = format!("/api/v1/view/search?scope=project:lab&q=reef{round}x");
            let found = admin.get(&search).expect(200);
            assert_eq!(column(&found["results"], "name"), json!([name]));
        }
    }
}
