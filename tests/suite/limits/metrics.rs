use reqwest::Method;

use crate::support::{Backend, Response, Server};

#[test]
fn requests_are_counted_by_pattern_and_no_label_holds_a_callers_text() {
    let server = Server::start_in(Backend::whole().home());
    let tenant = server.admin.tenant("zebra");
    server.admin.publish("zebra", "Text.");
    server.admin.live("zebra");
    server.admin.live("zebra");
    tenant
        .get("/api/v1/projects/zebra/skills/zebra")
        .expect(404);
    Response::of(tenant.request(Method::from_bytes(b"zebra").unwrap(), "/zebra")).expect(404);

    let text = server.admin.with_token("").get("/metrics").text();
    let skill = r#"route="/api/v1/projects/{project}/skills/{name}",method="GET""#;
    for line in [
        &format!(r#"skillyard_http_requests_total{{status="2xx",{skill}}} 2"#),
        &format!(r#"skillyard_http_requests_total{{status="4xx",{skill}}} 1"#),
        &format!(r#"skillyard_http_request_duration_seconds_bucket{{le="+Inf",{skill}}} 3"#),
        r#"skillyard_http_requests_total{status="4xx",route="none",method="other"} 1"#,
    ] {
        assert!(text.lines().any(|found| found == line), "{line}\n{text}");
    }
    assert!(!text.contains("zebra"), "{text}");
}
