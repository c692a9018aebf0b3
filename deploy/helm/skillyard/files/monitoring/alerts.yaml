groups:
  - name: skillyard
    rules:
      - alert: SkillyardReplicaDown
        # A target is ours if it has lately said so, whatever its job is called.
        expr: up == 0 and on (job, instance) max_over_time(skillyard_build[1h])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: SkillyardErrors
        expr: |
          sum by (job) (rate(skillyard_http_requests_total{status="5xx"}[5m]))
            / sum by (job) (rate(skillyard_http_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of the answers of {{ $labels.job }} are 5xx"
      - alert: SkillyardDependencyUnavailable
        expr: sum by (job, dependency) (rate(skillyard_unavailable_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} cannot use its {{ $labels.dependency }}"
      - alert: SkillyardSlowReads
        # Of these routes, an answer's head waits for nothing but storage.
        expr: |
          histogram_quantile(0.99, sum by (job, le) (rate(
            skillyard_http_request_duration_seconds_bucket{method="GET", route=~"/api/v1/.*skills.*"}[5m]
          ))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "1% of the reads of skills from {{ $labels.job }} take over a second"
      - alert: SkillyardWritesQueue
        expr: histogram_quantile(0.9, sum by (job, le) (rate(skillyard_db_write_wait_seconds_bucket[5m]))) > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Writes in {{ $labels.job }} wait for a connection or a tenant's lock"
      - alert: SkillyardRedisLost
        expr: skillyard_redis_connected == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has lost Redis, and counts limits alone"
      - alert: SkillyardMixedVersions
        expr: count by (job) (count by (job, version) (skillyard_build)) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "An upgrade of {{ $labels.job }} has not finished"
