# Cubist on sample data in PostgreSQL, with its cubes in ClickHouse. See docs/clusters.md.
#
#   scripts/compose-env && docker compose up --wait
name: cubist

x-healthy: &healthy {interval: 2s, timeout: 5s, retries: 90}

services:
  postgres:
    image: postgres:15.18-bookworm
    environment:
      POSTGRES_DB: shop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/compose-env}
      READER_PASSWORD: ${READER_PASSWORD:?run scripts/compose-env}
    ports: ["127.0.0.1:5432:5432"]
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./examples/compose/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
    healthcheck:
      <<: *healthy
      # By TCP, as only the socket is open while the sample is loaded.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]

  clickhouse:
    image: clickhouse/clickhouse-server:26.7.2
    environment:
      CLICKHOUSE_DB: cubes
      CLICKHOUSE_USER: cubist
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run scripts/compose-env}
    ulimits:
      nofile: 262144
    volumes:
      - clickhouse:/var/lib/clickhouse
    healthcheck:
      <<: *healthy
      # By its name, as only loopback is open while the database is made.
      test: [CMD, wget, --quiet, --spider, "http://clickhouse:8123/ping"]

  cubist:
    build: .
    entrypoint: [/etc/cubist/serve.sh, /etc/cubist/shop.yaml]
    environment:
      SOURCE_URL: postgres://reader:${READER_PASSWORD:?run scripts/compose-env}@postgres:5432/shop
      CUBIST_STORAGE: clickhouse://cubist:${CLICKHOUSE_PASSWORD:?run scripts/compose-env}@clickhouse:9000/cubes
      CUBIST_ADMIN_PASSWORD: ${CUBIST_ADMIN_PASSWORD:?run scripts/compose-env}
      CUBIST_LISTEN: 0.0.0.0:5433
      CUBIST_HTTP: 0.0.0.0:7070
    ports: ["127.0.0.1:5433:5433", "127.0.0.1:7070:7070"]
    volumes:
      - cubist:/var/lib/cubist
      - ./examples/compose:/etc/cubist:ro
    depends_on:
      postgres: {condition: service_healthy}
      clickhouse: {condition: service_healthy}
    stop_grace_period: 30s
    healthcheck:
      <<: *healthy
      test: [CMD, curl, --fail, --silent, --cacert, cert.pem, "https://127.0.0.1:7070/readyz"]

  superset:
    image: apache/superset:4.1.2-dev # the plain image has no PostgreSQL driver
    profiles: [superset]
    command: [/etc/cubist/superset.sh]
    environment:
      SUPERSET_SECRET_KEY: ${SUPERSET_SECRET_KEY:?run scripts/compose-env}
      SUPERSET_PASSWORD: ${SUPERSET_PASSWORD:?run scripts/compose-env}
      CUBIST_URL: postgresql://admin:${CUBIST_ADMIN_PASSWORD:?run scripts/compose-env}@cubist:5433/shop?sslmode=require
    ports: ["127.0.0.1:8088:8088"]
    volumes:
      - superset:/app/superset_home
      - ./examples/compose:/etc/cubist:ro
    depends_on:
      cubist: {condition: service_healthy}
    healthcheck:
      <<: *healthy
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8088/health"]

volumes:
  postgres:
  clickhouse:
  cubist:
  superset:
