version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - unparam
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports point down this list, never up: cmd, server, planner, builder, realization, pushdown, storage, catalog, internal.
    depguard:
      rules:
        all:
          files: ["!**/e2e/**"]
          deny: [{pkg: github.com/cubist-db/cubist/e2e}]
        below-server:
          files: ["**/planner/**", "**/builder/**", "**/realization/**", "**/pushdown/**", "**/storage/**", "**/catalog/**", "**/internal/**"]
          deny: [{pkg: github.com/cubist-db/cubist/server}]
        below-planner:
          files: ["**/builder/**", "**/realization/**", "**/pushdown/**", "**/storage/**", "**/catalog/**", "**/internal/**"]
          deny: [{pkg: github.com/cubist-db/cubist/planner}]
        below-builder:
          files: ["**/realization/**", "**/pushdown/**", "**/storage/**", "**/catalog/**", "**/internal/**"]
          deny: [{pkg: github.com/cubist-db/cubist/builder}]
        below-realization:
          files: ["**/pushdown/**", "**/storage/**", "**/catalog/**", "**/internal/**"]
          deny: [{pkg: github.com/cubist-db/cubist/realization}]
        below-pushdown:
          files: ["**/storage/**", "**/catalog/**", "**/internal/**"]
          deny: [{pkg: github.com/cubist-db/cubist/pushdown}]
        below-storage:
          files: ["**/catalog/**", "**/internal/**"]
          deny: [{pkg: github.com/cubist-db/cubist/storage}]
        below-catalog:
          files: ["**/internal/**"]
          deny: [{pkg: github.com/cubist-db/cubist/catalog}]
formatters:
  enable: [gofmt]
