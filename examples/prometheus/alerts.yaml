# Alert rules for a Prometheus that scrapes Cubist as the job "cubist". The thresholds are starting points.
groups:
  - name: cubist
    rules:
      - record: project:cubist_hit_rate:rate15m
        expr: >-
          sum by (project) (rate(cubist_query_duration_seconds_count{route="cube"}[15m]))
          / sum by (project) (rate(cubist_query_duration_seconds_count[15m]))

      - alert: CubistDown
        expr: up{job="cubist"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Cubist at {{ $labels.instance }} does not answer."}

      - alert: CubistSourceDown
        expr: cubist_source_up == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The source of {{ $labels.project }} cannot be reached: misses fail, and hits grow stale."}

      - alert: CubistCubeFailing
        expr: cubist_cube_state{state=~"failed|broken"} == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Cube {{ $labels.cube }} is {{ $labels.state }}; `cubist status` says why."}

      - alert: CubistCubeStale
        expr: cubist_cube_staleness_seconds{refresh="auto"} > 900
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Part of cube {{ $labels.cube }} was last verified {{ $value | humanizeDuration }} ago."}

      - alert: CubistJobStuck
        expr: cubist_job_running_seconds > 4 * 3600
        labels: {severity: warning}
        annotations: {summary: "A job of {{ $labels.project }} has run for {{ $value | humanizeDuration }}."}

      - alert: CubistHitRateLow
        expr: project:cubist_hit_rate:rate15m < 0.5
        for: 30m
        labels: {severity: info}
        annotations: {summary: "Most queries of {{ $labels.project }} read the source; cubist.queries has the reasons."}

      - alert: CubistHitsSlow
        expr: histogram_quantile(0.99, sum by (project, le) (rate(cubist_query_duration_seconds_bucket{route="cube"}[5m]))) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "One hit in a hundred of {{ $labels.project }} takes over 250 ms."}

      - alert: CubistLimitsReached
        expr: sum by (project) (increase(cubist_query_failures_total{class="53"}[10m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Queries of {{ $labels.project }} are refused for memory or for too many pushdowns."}

      - alert: CubistStreamNotRead
        expr: cubist_stream_up == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Stream {{ $labels.stream }} of {{ $labels.project }} is not being read; cubist.streams says why."}

      - alert: CubistLoginsFailing
        expr: increase(cubist_login_failures_total[10m]) > 100
        labels: {severity: warning}
        annotations: {summary: "Many logins are failing; the audit log says from where."}
