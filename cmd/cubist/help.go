package main

import (
	"strings"

	"github.com/spf13/cobra"
)

const rangeHelp = " A range includes --from and excludes --to.\nCtrl-C stops the waiting, but not the job."

// helps has what --help says besides each command's summary and flags.
var helps = map[string]struct{ more, examples string }{
	"demo":          {"It prints a psql command and a link to the console. A second run reuses the data.", "demo\ndemo --rows 100000\ndemo --stream"},
	"serve":         {"", "serve shop.yaml\nserve --data /var/lib/cubist --config /etc/cubist/settings.yaml"},
	"status":        {"EXPANSION is a cube's size against the source's. VERIFIED is when its oldest range was last found to equal the source.", "status\nstatus --server https://cubist.example.com:7070 --json"},
	"init":          {"SOURCE is a postgres://, clickhouse:// or kafka:// URL, or a folder of Parquet and CSV files. It needs no server.", "init postgres://reader@localhost/shop sales > shop.yaml\ninit ./parquet > project.yaml\ninit kafka://localhost:9092/clicks > web.yaml"},
	"import":        {"", "import kylin meta_backups/meta_2024_01_31 > project.yaml"},
	"import kylin":  {"", "import kylin meta_backups/meta_2024_01_31 --project learn_kylin > project.yaml"},
	"schema":        {"To use it, begin the project file with the line\n# yaml-language-server: $schema=project.schema.json", "schema > project.schema.json"},
	"apply":         {"It shows what happens to each cube, and asks before it drops data. A wrong file changes nothing. Each ${NAME} is read\nfrom the server's environment.", "apply shop.yaml --dry-run\napply shop.yaml"},
	"export":        {"Each ${NAME} stays as it was written, and secrets are hidden.", "export > shop.yaml"},
	"advise":        {"It learns from the queries that the server has seen, and changes nothing without --accept.", "advise\nadvise --queries dashboard.sql --accept"},
	"drop-project":  {"The source is not touched.", "drop-project shop"},
	"build":         {"Only a cube with `refresh: manual` needs this." + rangeHelp, "build daily\nbuild daily --from 2025-01-01 --to 2025-02-01"},
	"refresh":       {"The old segments answer meanwhile." + rangeHelp, "refresh daily --from 2025-01-01"},
	"merge":         {"It does not read the source." + rangeHelp, "merge daily --from 2024-01-01 --to 2025-01-01"},
	"jobs":          {"By itself it lists recent jobs, newest first.", "jobs\njobs show 7"},
	"jobs list":     {"", "jobs list --project shop --json"},
	"jobs show":     {"", "jobs show 7"},
	"jobs pause":    {"", "jobs pause 7"},
	"jobs resume":   {"", "jobs resume 7"},
	"jobs discard":  {"", "jobs discard 7"},
	"verify":        {"", "verify\nverify daily"},
	"enable":        {"", "enable daily"},
	"disable":       {"Its queries go to another cube, or to the source.", "disable daily"},
	"purge":         {"With `refresh: auto` it is then built again, unless it is disabled.", "purge daily"},
	"drop":          {"This edits the server's copy of the project file, which `cubist export` prints.", "drop daily"},
	"clone":         {"The copy has no data. This edits the server's copy of the project file, which `cubist export` prints.", "clone daily weekly"},
	"users":         {"", "users"},
	"tokens":        {"A token stands in for a password. By itself this lists them.", "tokens\ntokens --for ann"},
	"tokens create": {"", "tokens create scrape --for prometheus --days 365"},
	"tokens revoke": {"", "tokens revoke scrape --for prometheus"},
	"backup":        {"", "backup shop.backup\nbackup --catalog-only - > catalog.backup"},
	"restore":       {"", "restore shop.backup\nrestore shop.backup --data new-dir"},
	"diagnose":      {"It has the settings, the project files, recent jobs, queries without their literals, and profiles.", "diagnose"},
	"version":       {"", "version"},
}

// describe gives each command below parent its help, and the completion of its arguments.
func describe(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		help := helps[strings.TrimPrefix(cmd.CommandPath(), "cubist ")]
		if help.more != "" {
			cmd.Long = cmd.Short + ".\n\n" + help.more
		}
		if help.examples != "" {
			cmd.Example = "  cubist " + strings.ReplaceAll(help.examples, "\n", "\n  cubist ")
		}
		if cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = completePath
		}
		describe(cmd)
	}
}
