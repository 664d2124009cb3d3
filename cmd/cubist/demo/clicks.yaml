project: web
streams:
  - name: clicks
    brokers: ["localhost:9092"]
    topic: clicks
    time: at
    columns: {at: timestamptz, page: text, user_id: bigint, user_country: text, user_device: text, ms: integer}
models:
  - name: clicks
    from: clicks
    cubes:
      - name: traffic
        dimensions: [minute_start, "date_trunc('minute', at)", page, user_country, user_device]
        measures: [avg(ms), max(ms), count(DISTINCT user_id)]
