package console

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/console/browser"
	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/kafkatest"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestFromNothingToAChartAndAMendedMiss(t *testing.T) {
	f := serve(t, "project: other\nsource: ${SOURCE_URL}")
	b := f.browse()

	b.Click("button.project", "")
	b.Click("a", "All projects")
	b.Click("button", "New project")
	b.Type("dialog [name=name]", "other")
	b.Type("dialog [name=source]", "${SOURCE_URL}\r")
	b.See("dialog .fault", `project "other" already exists`)
	b.Type("dialog [name=name]", "shop\r")

	b.Click("#first-steps a", "Browse the source")
	b.Click("#schemas a", "archive0 of 1")
	b.See("tbody tr", "reason")
	b.Click("#schemas a", "public")
	b.Click("[value=sales]", "")
	b.Click("[value=store]", "")
	b.Click("button", "Make visible")
	b.Click("button", "Count values")
	b.See("#row-count", "2,000 rows")
	b.See("[data-distinct]", "60")
	b.SeeNo("#table-list", "secrets")

	b.Click("nav a", "Cubes")
	b.Click("a", "New model")
	b.Click(".tiles a", "sales")
	b.Click("#joins button", "Accept")
	b.See("#star", "by store_id")
	b.Type(`[data-edit="partition column"]`, "sales.sold_on\r")
	b.Click(`.toggle[value="sales.sold_on"]`, "dimension")
	b.Click(`.toggle[value="store.country"]`, "dimension")
	b.See("#forecast", "3 candidate cuboids")
	b.Click(`.toggle[value="store.city"]`, "dimension")
	b.Click(`.toggle[value="sum(sales.amount)"]`, "")
	b.See("#forecast", "7 candidate cuboids")
	b.Set(`[data-edit="rule 0 1"]`, "hierarchies 0")
	b.Set(`[data-edit="rule 0 2"]`, "hierarchies 0")
	b.See("#forecast", "5 candidate cuboids")

	b.Click("#views label", "YAML")
	text := browser.Eval[string](b, `document.getElementById("text").value`)
	harness.Contains(t, text, "JOIN store ON", "partition: sales.sold_on", "- sum(sales.amount)", "[store.country, store.city]")
	b.See("#highlight .keyword", "partition:")
	b.Set("#text", strings.Replace(text, "sum(sales.amount)", "sum(sales.amont)", 1))
	b.See("#forecast .fault", "amont")
	b.Set("#text", strings.Replace(text, "sum(sales.amount)", "avg(sales.amount)", 1))
	b.Click("#views label", "Form")
	b.See("#measures", "avg(sales.amount)")

	b.Click("#review-button", "")
	b.See("#plan", "it is new")
	b.Click("#save", "")
	b.See("h1 .badge", "ready")
	b.See(".tree circle", "store.country")
	b.See(".timeline rect", "source rows")

	b.Click("nav a", "Query")
	run(b, "SELECT country, sum(amount) FROM sales JOIN store ON store_id = id GROUP BY 1 ORDER BY 1")
	b.See("#route", "cube hit")
	b.See("#answer tr", "Italy25000.00")
	b.Click("#answer label", "Bar")
	b.See("#bars rect", "Italy: 25000.00")
	b.Click("#answer label", "Line")
	b.See("#lines circle", "Norway: 25500.00")
	b.Click("#answer label", "Pie")
	b.See("#pies li", "France49.0%")

	harness.Contains(t, b.Download("#answer button", "CSV", "query.csv"), "country,sum\nFrance,48500.00\n")

	const byChannel = "SELECT channel, max(qty) FROM sales WHERE channel <> 'a: b' GROUP BY 1"
	run(b, byChannel)
	b.See("#route", "pushdown")
	b.See(".remedy", "sales.channel is not a dimension")
	b.Click(".remedy button", "Add to sales_cube")
	b.See("#route", "cube hit")
	b.SeeNo(".remedy", "")

	b.Click("button", "Save…")
	b.Type("dialog [name=name]", "by channel\r")
	b.Told("Saved by channel")
	b.Go("/p/shop/query")
	b.Click("#library label", "History")
	b.See("#history", "sum(amount)")
	b.Click("#library label", "Saved")
	b.Click("#saved button", "by channel")
	b.See("#highlight", byChannel)

	b.Click("nav a", "Overview")
	b.See("#stats", "Hit rate60%")
}

func TestOperatingACube(t *testing.T) {
	f := serve(t, shopProject)
	pgtest.Exec(t, f.source, "INSERT INTO sales VALUES ('2024-01-05', 1, 'web', 0, 1)")
	b := f.browse()

	t.Log("a failed job is resumed")
	b.Click("#attention a", "daily")
	b.Click("button.primary", "Build")
	b.See("h1 .badge", "failed")
	b.Click("nav a", "Overview")
	b.Click("#attention a", "division by zero")
	b.See("#job-fault", "division by zero")
	pgtest.Exec(t, f.source, "DELETE FROM sales WHERE qty = 0")
	b.Click("button", "Resume")
	b.See("h1 .badge", "finished")
	b.Click("#head a", "daily")
	b.See("h1 .badge", "ready")

	more := func(action string) {
		b.Click("#more-button", "")
		b.Click("#more button", action)
	}
	for _, action := range []string{"Refresh", "Merge"} {
		more(action)
		b.Click("dialog[open] .primary", action)
		b.Told(strings.ToLower(action) + " daily")
		b.See("h1 .badge", "ready")
	}
	b.See("#segments summary", "List 1 segment")
	more("Verify")
	b.Told("each as the source does")
	more("Clone")
	b.Type("#clone [name=name]", "a copy\r")
	b.See("h1", "a copy")
	more("Drop")
	b.Click("#confirm button", "Drop")
	b.Click(".cubes a", "daily")
	more("Disable")
	b.See("h1 .badge", "disabled")
	more("Enable")
	b.See("h1 .badge", "ready")
	more("Purge")
	b.Click("#confirm button", "Purge")
	b.See("h1 .badge", "empty")
	more("Build a range")
	b.Type("#build [name=from]", "soon\r")
	b.See("#build .fault", "soon")
	b.Type("#build [name=from]", "2024-02-01\r")
	b.See("h1 .badge", "partial")
	b.See(".timeline .gap", "2024-02-01")

	t.Log("a job and a query that wait for a lock are stopped")
	lock := pgtest.Connect(t, f.source)
	_, err := lock.Exec(t.Context(), "BEGIN; LOCK sales")
	harness.Must(t, err)
	b.Click("button.primary", "Build")
	b.Click("#active button", "Pause")
	b.See("h1 .badge", "paused")
	b.Click("#active button", "Discard")
	b.Click("#confirm button", "Discard")
	b.See("h1 .badge", "partial")

	b.Click("nav a", "Query")
	run(b, "SELECT channel FROM sales")
	waitFor := func(count string) {
		harness.Await(t, "the source has "+count+" waiting queries", func() bool {
			return harness.Query(t, f.source,
				"SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%channel%'")[0][0] == count
		})
	}
	waitFor("1")
	b.Click("#cancel", "")
	b.See("#result", "The query was cancelled")
	waitFor("0")
}

func TestTwoEditorsDoNotOverwriteEachOther(t *testing.T) {
	f := serve(t, shopProject)
	f.Build()
	describe := func(b *browser.Browser, cube, description string) {
		b.Go("/p/shop/design?cube=" + cube)
		b.Set(`[data-edit="cube description"]`, description)
		b.Click("#review-button", "")
		b.See("#plan", "Nothing needs to be built again")
	}
	ann, bob := f.browse(), f.browse()
	describe(ann, "daily", "of Ann")
	describe(bob, "daily", "of Bob")
	bob.Click("#save", "")
	bob.See("#head", "of Bob ·")

	ann.Click("#save", "")
	ann.See("#review .fault", "someone else has changed this")
	ann.Click("#review button", "Keep editing")
	ann.Click(`.toggle[value="sales.channel"]`, "dimension")
	ann.Click("#review-button", "")
	ann.See("#conflict .added", "of Bob")
	ann.See("#plan", "rebuild")
	harness.Contains(t, f.definition(), "of Bob")

	// A change to another model is no conflict, and is kept.
	describe(bob, "cities", "elsewhere")
	bob.Click("#save", "")
	bob.See("#head", "elsewhere ·")
	ann.Click("[name=overwrite]", "")
	ann.Click("#save", "")
	ann.See("#head", "of Ann ·")
	harness.Contains(t, f.definition(), "of Ann", "elsewhere", "# a remark", "${SOURCE_URL}")
}

func TestCubesThatCubistDesigns(t *testing.T) {
	f := serve(t, "project: shop\nsource: ${SOURCE_URL}\ntables: [sales, store]")
	b := f.browse()
	const sql = "SELECT channel, sum(amount) FROM sales GROUP BY 1"
	b.Go("/p/shop/query")
	run(b, sql)
	b.Click(".remedy a", "Propose a cube")
	b.See(".proposal .added", "sales.channel")
	b.Click(".proposal button", "Accept")
	b.See(".cubes .badge", "ready")
	f.Query(sql, "cubist.pushdown=off")

	b.Go("/p/shop/design?fact=sales")
	b.Click("button", "Suggest a design")
	b.See("#star", "by store_id")
	b.Click("#joins button", "Remove")
	b.See("#joins .suggested", "JOIN store")
	b.SeeNo(".fault", "")
	b.Click("#review-button", "")
	b.Click("#save", "")
	b.See("h1 .badge", "ready")
}

func TestAllProposalsAreAcceptedAtOnce(t *testing.T) {
	f := serve(t, "project: shop\nsource: ${SOURCE_URL}\ntables: [sales, store]")
	b := f.browse()
	b.Go("/p/shop/advisor?sql=" + url.QueryEscape("SELECT channel, sum(amount) FROM sales GROUP BY 1; SELECT count(*) FROM store"))
	b.Click("button", "Accept all 2")
	b.See(".cubes", "auto_sales")
	b.See(".cubes", "auto_store")
}

func TestAStream(t *testing.T) {
	harness.Binary(t)
	topic := kafkatest.NewFake(t, 1, nil)
	topic.Send(0, `{"at": "2024-01-01 10:00:00", "page": "a"}`, `{"at": "2024-01-01 10:01:00", "page": "b"}`, "no event")
	server := harness.Serve(t, harness.Config{Project: fmt.Sprintf(
		"project: web\nstreams: [{name: clicks, brokers: [%q], topic: %s, time: at, columns: {at: timestamp, page: text}}]", topic.Broker, topic.Name)})
	b := fixture{Server: server, t: t}.browse()
	b.Click("nav a", "Jobs")
	b.See("#streams tr", "021") // the lag, the landed and the rejected

	b.Go("/p/web/design?fact=clicks")
	b.Click(`.toggle[value="clicks.page"]`, "dimension")
	b.See("#forecast", "about 2 rows")
	b.Click("#review-button", "")
	b.Click("#save", "")
	b.See(".tree circle", "clicks.page")
}
