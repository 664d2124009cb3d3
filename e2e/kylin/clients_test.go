package kylin

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestClients replays the calls of Kylin's four common clients, and reads each reply as they do.
func TestClients(t *testing.T) {
	c := serveBookshop(t, "auto")
	t.Run("JDBC", func(t *testing.T) { replayJDBC(c.in(t)) })
	t.Run("kylinpy", func(t *testing.T) { replayKylinpy(c.in(t)) })
	t.Run("Zeppelin", func(t *testing.T) { replayZeppelin(c.in(t)) })
	t.Run("Airflow", func(t *testing.T) { replayAirflow(c.in(t)) })
}

func find(items []object, key, value string) object {
	return items[slices.IndexFunc(items, func(item object) bool { return item[key] == value })]
}

func replayJDBC(c client) {
	c.one("POST", "/user/authentication", "{}")

	// The driver fails on a key that its classes lack.
	sales := find(c.all("/tables_and_columns?project=bookshop"), "table_NAME", "SALES")
	c.expect(slices.Sorted(maps.Keys(sales)), "[columns ref_GENERATION remarks self_REFERENCING_COL_NAME table_CAT table_NAME table_SCHEM table_TYPE "+
		"type_CAT type_NAME type_SCHEM]")
	c.expect(slices.Sorted(maps.Keys(sales.list("columns")[0])), "[buffer_LENGTH char_OCTET_LENGTH column_DEF column_NAME column_SIZE data_TYPE "+
		"decimal_DIGITS is_AUTOINCREMENT is_NULLABLE nullable num_PREC_RADIX ordinal_POSITION remarks scope_CATLOG scope_SCHEMA scope_TABLE "+
		"source_DATA_TYPE sql_DATA_TYPE sql_DATETIME_SUB table_CAT table_NAME table_SCHEM type_NAME]")
	c.expect(pluck([]object{sales}, "table_CAT", "table_SCHEM", "table_TYPE"), "[defaultCatalog/DEFAULT/TABLE]")
	c.expect(pluck(sales.list("columns")[:10], "ordinal_POSITION", "column_NAME", "data_TYPE", "type_NAME", "is_NULLABLE"),
		"[1/ID/-5/BIGINT/NO 2/SOLD_ON/91/DATE/NO 3/SOLD_AT/93/TIMESTAMP/YES 4/BOOK_ID/4/INTEGER/NO 5/READER_ID/-5/BIGINT/YES 6/CHANNEL/12/VARCHAR(256)/YES "+
			"7/SHELF/12/VARCHAR(8)/YES 8/GIFT/16/BOOLEAN/YES 9/COPIES/-5/BIGINT/YES 10/PRICE/3/DECIMAL(9,2)/YES]")

	const sql = "select sold_on, count(*) n, '?' /* ? */ from sales where sold_on>=? and sold_on < ? and book_id<>? and channel in (?, ?) and gift=? " +
		"group by sold_on order by 1 limit ?"
	param := func(class string, value any) object { return object{"className": class, "value": value} }
	request := object{"sql": sql, "project": "bookshop", "acceptPartial": false, "backdoorToggles": object{}, "params": []object{
		param("java.sql.Date", "2024-01-02"), param("java.lang.String", "2024-02-01"), param("java.lang.Long", "99"),
		param("java.lang.String", "web"), param("java.lang.String", "it's"), param("java.lang.Boolean", "false"), param("java.lang.Integer", 2),
	}}
	reply := c.one("POST", "/query", request)
	c.expect(pluck([]object{reply}, "results", "isException", "cube", "pushDown"), "[[[2024-01-02 3 ?] [2024-01-03 2 ?]]/false/CUBE[name=sales_by_day]/false]")
	const metas = "[SOLD_ON/91/SALES N/-5/<nil> EXPR$2/12/<nil>]"
	c.expect(pluck(reply.list("columnMetas"), "label", "columnType", "tableName"), metas)

	delete(request, "params")
	reply = c.one("POST", "/query/prestate", request)
	c.expect(pluck(reply.list("columnMetas"), "label", "columnType", "tableName"), metas)
	c.expect(reply["results"], "[]")

	reply = c.one("POST", "/query", object{"project": "bookshop", "params": []object{param("java.lang.String", "web|shop"), param("", "fair")},
		"sql": "select intersect_count(reader_id, channel, array[?, ?]) = intersect_count(reader_id, channel, array['web|shop', 'fair']) from sales"})
	c.expect(reply["results"], "[[true]]")

	reply = c.one("POST", "/query", object{"project": "bookshop", "params": []object{param("java.lang.String", "2.5"), param("java.lang.String", "2.5")},
		"sql": "select max(book_id) from sales where book_id < ? and channel <> ?"})
	c.expect(reply["results"], "[[2]]")
}

// datasource makes the three calls that begin each of kylinpy's commands on a cube.
func (c client) datasource(name string) (cube, model object) {
	cube = c.one("GET", "/cube_desc/"+name+"/desc", nil)
	model = find(c.all("/models?projectName=bookshop&pageOffset=0&pageSize=1000"), "name", cube["model_name"].(string))
	c.all("/tables_and_columns?project=bookshop")
	return cube, model
}

func replayKylinpy(c client) {
	details := c.one("GET", "/user/authentication", nil).object("userDetails")
	c.expect([]any{details["username"], details.list("authorities")[0]["authority"]}, "[admin ROLE_ADMIN]")
	c.expect(pluck(c.all("/projects?pageOffset=0&pageSize=1000"), "name", "models"), "[bookshop/[sales visits]]")
	book := find(c.all("/tables?project=bookshop&ext=True"), "name", "BOOK")
	c.expect([]any{book["database"], pluck(book.list("columns")[:2], "name", "datatype")}, "[DW [ID/integer TITLE/varchar(256)]]")

	// It builds a query from the definitions.
	cube, model := c.datasource("sales_by_day")
	from := fmt.Sprintf(`"%s"`, strings.ReplaceAll(model["fact_table"].(string), ".", `"."`))
	for _, lookup := range model.list("lookups") {
		join := lookup.object("join")
		from += fmt.Sprintf(" %s JOIN %s AS %s ON %s = %s", join["type"], lookup["table"], lookup["alias"], join["foreign_key"].([]any)[0], join["primary_key"].([]any)[0])
	}
	c.expect(pluck(cube.list("dimensions")[:2], "table", "column", "derived"), "[SALES/SOLD_ON/<nil> HOUSE/COUNTRY/<nil>]")
	c.expect(pluck([]object{find(cube.list("dimensions"), "name", "TITLE")}, "table", "column", "derived"), "[BOOK/<nil>/[TITLE]]")
	sum := find(cube.list("measures"), "name", "SALES_COPIES_SUM").object("function")
	sql := fmt.Sprintf(`SELECT HOUSE.COUNTRY AS "country", %s(%s) FROM %s GROUP BY 1 ORDER BY 1;`, sum["expression"], sum.object("parameter")["value"], from)
	reply := c.one("POST", "/query", object{"acceptPartial": false, "limit": 50000, "offset": 0, "project": "bookshop", "sql": sql})
	c.expect(pluck([]object{reply}, "results", "exceptionMessage", "pushDown"), "[[[FR 300] [GB 150] [<nil> 1050]]/<nil>/false]")
	c.expect(pluck(reply.list("columnMetas"), "label", "columnTypeName", "isNullable"), "[country/VARCHAR/1 EXPR$1/BIGINT/1]")

	// It fails on a type's name that it does not know.
	reply = c.query("SELECT *, TIME '10:00:00', CAST(1.5 AS REAL), ARRAY[1] FROM (SELECT SOLD_AT, GIFT, PRICE, CLERK_ID FROM SALES WHERE ID = 5) CROSS JOIN READER WHERE ID = 1")
	c.expect(pluck(reply.list("columnMetas"), "label", "columnTypeName"),
		"[SOLD_AT/TIMESTAMP GIFT/BOOLEAN PRICE/DECIMAL CLERK_ID/SMALLINT ID/BIGINT AGE/SMALLINT EXPR$1/VARCHAR EXPR$2/FLOAT EXPR$3/VARCHAR]")
	c.expect(pluck([]object{reply}, "results", "pushDown"), "[[[2024-01-01 12:00:00 true 8.70 2 1 19 10:00:00 1.5 {1}]]/true]")

	clone := c.one("PUT", "/cubes/pages/clone", object{"cubeName": "pages_clone", "project": "bookshop"})
	c.expect(pluck([]object{clone}, "name", "status"), "[pages_clone/DISABLED]")
	c.expect(pluck(c.all("/cubes?pageOffset=0&offset=0&limit=50000&pageSize=1000&projectName=bookshop&cubeName=PAGES"), "name", "model"), "[pages/visits pages_clone/visits]")
	c.one("DELETE", "/cubes/pages_clone", nil)
	c.expect(len(c.all("/cubes")), "2")
}

func replayZeppelin(c client) {
	r := c.send("POST", "/query", `{"project":"bookshop","sql":"select title, '<b>' tag from dw.book order by id -- all","acceptPartial":"true","offset":"1","limit":"2"}`,
		"Accept-Encoding", "UTF-8")
	c.expect(regexp.MustCompile(`"label":"(.*?)"`).FindAllString(string(r.Body), -1), `["label":"TITLE" "label":"TAG"]`)
	c.expect(regexp.MustCompile(`"results":\[\[".*?"]]`).FindString(string(r.Body)), `"results":[["Book 2","<b>"],["Book 3","<b>"]]`)
}

// replayAirflow runs a scheduler's commands on ranges that Cubist has built already, and merged as it liked.
func replayAirflow(c client) {
	for _, kind := range []string{"BUILD", "REFRESH", "MERGE"} {
		c.datasource("sales_by_day")
		c.run("sales_by_day", kind, day("2024-01-08"), day("2024-01-10"))
	}
	c.run("sales_by_day", "BUILD", 0, 0)

	c.expect(c.one("PUT", "/cubes/sales_by_day/disable", "{}")["status"], "DISABLED")
	c.expect(c.one("PUT", "/cubes/sales_by_day/purge", "{}")["segments"], "[]")
	c.run("sales_by_day", "BUILD", day("2024-01-01"), day("2024-02-01"))
	c.expect(pluck([]object{c.query("select count(*) from sales where sold_on >= '2024-01-01' and sold_on < '2024-02-01'")}, "results", "pushDown"), "[[[310]]/false]")
}
