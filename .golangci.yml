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
    staticcheck:
      # The defaults, and ST1000: every package has a comment.
      checks: [all, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022]
    # Imports point down this list, never up: cmd, server, planner, builder, realization, pushdown, storage, catalog, internal.
    depguard:
      rules:
        all:
          files: ["!**/e2e/**"]
          deny: [{pkg: github.com/cubist-db/cubist/e2e}]
        below-cmd:
          files: ["!**/e2e/**", "!**/cmd/**"]
          deny: [{pkg: github.com/cubist-db/cubist/cmd}]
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
