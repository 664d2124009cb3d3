GOLANGCI_LINT := v2.14.0
TYPESCRIPT := 5.9.3
BIOME := 2.6.12
# The scale factor of the benchmarks' data, and a pattern for the parts to run.
SCALE ?= 10
PARTS ?= .
# The time for each fuzz target, and a pattern for the targets to run.
FUZZTIME ?= 10m
TARGETS ?= .
# The version that test-postgresql takes from conda-forge, and its place, which the user postgres must be able to read.
POSTGRESQL ?= 18
POSTGRESQL_DIR ?= $(CURDIR)/bin/postgresql-$(POSTGRESQL)

.PHONY: check-compose build dist fuzz test test-postgresql test-pooled test-superset tpcds soak soak-race release-fixture lint bench

build:
	go build -o bin/cubist ./cmd/cubist

# The release's archive, for this machine's architecture and C library.
dist:
	go build -trimpath -ldflags=-s -o bin/cubist-release ./cmd/cubist
	scripts/dist bin/cubist-release dist

fuzz:
	@scripts/require postgresql
	scripts/fuzz $(FUZZTIME) '$(TARGETS)'

# Two packages, and two tests of each, at a time on any machine: most keep PostgreSQL and a server busy as well.
# Go's cache of results does not know that they depend on the binary.
test: build
	@scripts/require postgresql kafka pooler clients clickhouse browser directory
	CUBIST_TEST_BINARY='$(CURDIR)/bin/cubist' go test -count 1 -p 2 -parallel 2 -timeout 30m ./...
	$(MAKE) soak-race

# All of TPC-DS against PostgreSQL's answers, with the cubes of cubist init and then with the advisor's.
tpcds: build
	@scripts/require postgresql
	go test ./e2e/advisor -v -run TPCDS -timeout 30m -tpcds-scale 0.1

# 500 connections of hits, misses, cancels and disconnects, for ten minutes.
soak: build
	@scripts/require postgresql
	go test ./e2e/operations -v -run Soak -timeout 30m -soak 10m -clients 500

# The short form, against a server that has the race detector.
soak-race:
	go build -race -o bin/cubist-race ./cmd/cubist
	CUBIST_TEST_BINARY='$(CURDIR)/bin/cubist-race' go test ./e2e/operations -count 1 -run Soak -soak 8s -clients 100

# Keeps a data directory of this release, which the tests of every later one must open.
release-fixture: build
	go test ./e2e/operations -count 1 -run EveryRelease -keep

# The query suites and the life cycle of cubes, with another version of PostgreSQL as the source. It needs micromamba.
test-postgresql: build
	@scripts/require pooler
	[ -x '$(POSTGRESQL_DIR)/bin/initdb' ] || micromamba create -qy -p '$(POSTGRESQL_DIR)' -c conda-forge postgresql=$(POSTGRESQL)
	PATH='$(POSTGRESQL_DIR)/bin':"$$PATH" CUBIST_TEST_POSTGRES= sh -c \
		'go test -count 1 -timeout 30m ./e2e -run TestSuites && go test -count 1 -timeout 30m ./e2e/lifecycle ./pushdown/postgres'

# The query suites, with PgBouncer in transaction mode before the source.
test-pooled: build
	@scripts/require postgresql pooler
	go test -count 1 -timeout 30m ./e2e -run TestSuites -pooled

test-superset: build
	@scripts/require postgresql clients
	go test -tags superset -timeout 30m -run Superset ./e2e/clients

# It needs docker-compose, but no Docker engine.
check-compose:
	@mkdir -p bin && scripts/compose-env bin/compose.env
	docker-compose --env-file bin/compose.env --profile superset config --quiet

lint:
	@scripts/require mypy npm
	@unformatted=$$(gofmt -l .); [ -z "$$unformatted" ] || { echo "gofmt would change:" $$unformatted; exit 1; }
	go vet ./...
	@golangci-lint version --short 2>/dev/null | grep -qx '$(GOLANGCI_LINT:v%=%)' || [ -x bin/$(GOLANGCI_LINT)/golangci-lint ] || \
		GOBIN='$(CURDIR)/bin/$(GOLANGCI_LINT)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT)
	PATH='$(CURDIR)/bin/$(GOLANGCI_LINT)':"$$PATH" golangci-lint run --allow-serial-runners ./...
	PATH=/usr/bin:"$$PATH" mypy --strict --cache-dir=/dev/null e2e/clients scripts/chdb-server
	npx --yes --package typescript@$(TYPESCRIPT) tsc -p server/console
	npx --yes @biomejs/biome@$(BIOME) lint --error-on-warnings server/console/static/*.js

bench: build
	@scripts/require postgresql clients clickhouse browser
	go test ./e2e/bench -run '^$$' -bench '$(PARTS)' -benchtime 1x -timeout 2h -scale $(SCALE)
