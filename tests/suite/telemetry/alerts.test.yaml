# For `promtool test rules`. In each test the job `ill` must alert, and the job `well` must not.
rule_files: [../../../deploy/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="ill", instance="a"}', values: 1 1 0x20}
      - {series: 'skillyard_build{job="ill", instance="a", version="1"}', values: 1 1 stale}
      - {series: 'up{job="well", instance="another program"}', values: 0x20}
    alert_rule_test:
      - {alertname: SkillyardReplicaDown, eval_time: 5m, exp_alerts: []}
      - alertname: SkillyardReplicaDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: ill, instance: a, severity: warning}
            exp_annotations: {summary: a does not answer}

  - interval: 1m
    input_series:
      - {series: 'skillyard_http_requests_total{job="ill", status="2xx"}', values: 0+1000x20}
      - {series: 'skillyard_http_requests_total{job="ill", status="5xx"}', values: 0+20x20}
      - {series: 'skillyard_http_requests_total{job="well", status="4xx"}', values: 0+1000x20}
      - {series: 'skillyard_http_requests_total{job="well", status="5xx"}', values: 0+5x20}
    alert_rule_test:
      - alertname: SkillyardErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: ill, severity: critical}
            exp_annotations: {summary: Over 1% of the answers of ill are 5xx}

  - interval: 1m
    input_series:
      - {series: 'skillyard_unavailable_total{job="ill", dependency="database"}', values: 0+3x20}
      - {series: 'skillyard_unavailable_total{job="well", dependency="database"}', values: 0x7 50x10}
    alert_rule_test:
      - alertname: SkillyardDependencyUnavailable
        eval_time: 9m
        exp_alerts:
          - exp_labels: {job: ill, dependency: database, severity: critical}
            exp_annotations: {summary: ill cannot use its database}

  - interval: 1m
    input_series:
      - {series: 'skillyard_http_request_duration_seconds_bucket{job="ill", method="GET", route="/api/v1/view/skills", le="1.0"}', values: 0+95x30}
      - {series: 'skillyard_http_request_duration_seconds_bucket{job="ill", method="GET", route="/api/v1/view/skills", le="2.5"}', values: 0+100x30}
      - {series: 'skillyard_http_request_duration_seconds_bucket{job="ill", method="GET", route="/api/v1/view/skills", le="+Inf"}', values: 0+100x30}
      - {series: 'skillyard_http_request_duration_seconds_bucket{job="well", method="GET", route="/api/v1/export", le="2.5"}', values: 0+0x30}
      - {series: 'skillyard_http_request_duration_seconds_bucket{job="well", method="GET", route="/api/v1/export", le="+Inf"}', values: 0+100x30}
    alert_rule_test:
      - alertname: SkillyardSlowReads
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: ill, severity: warning}
            exp_annotations: {summary: 1% of the reads of skills from ill take over a second}

  - interval: 1m
    input_series:
      - {series: 'skillyard_db_write_wait_seconds_bucket{job="ill", le="2.5"}', values: 0+5x30}
      - {series: 'skillyard_db_write_wait_seconds_bucket{job="ill", le="10.0"}', values: 0+10x30}
      - {series: 'skillyard_db_write_wait_seconds_bucket{job="ill", le="+Inf"}', values: 0+10x30}
      - {series: 'skillyard_db_write_wait_seconds_bucket{job="well", le="2.5"}', values: 0+95x30}
      - {series: 'skillyard_db_write_wait_seconds_bucket{job="well", le="10.0"}', values: 0+100x30}
      - {series: 'skillyard_db_write_wait_seconds_bucket{job="well", le="+Inf"}', values: 0+100x30}
    alert_rule_test:
      - alertname: SkillyardWritesQueue
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: ill, severity: warning}
            exp_annotations: {summary: Writes in ill wait for a connection or a tenant's lock}

  - interval: 1m
    input_series:
      - {series: 'skillyard_redis_connected{job="ill", instance="a"}', values: 1 0x20}
      - {series: 'skillyard_redis_connected{job="well", instance="b"}', values: 1x12 0x5}
    alert_rule_test:
      - alertname: SkillyardRedisLost
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: ill, instance: a, severity: warning}
            exp_annotations: {summary: "a has lost Redis, and counts limits alone"}

  - interval: 1m
    input_series:
      - {series: 'skillyard_build{job="ill", instance="a", version="1"}', values: 1x70}
      - {series: 'skillyard_build{job="ill", instance="b", version="2"}', values: 1x70}
      - {series: 'skillyard_build{job="well", instance="c", version="2"}', values: 1x70}
      - {series: 'skillyard_build{job="well", instance="d", version="2"}', values: 1x70}
    alert_rule_test:
      - alertname: SkillyardMixedVersions
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: ill, severity: warning}
            exp_annotations: {summary: An upgrade of ill has not finished}
