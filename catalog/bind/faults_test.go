package bind

import (
	"fmt"
	"strings"
	"testing"
)

func TestFaultsNameLineAndCause(t *testing.T) {
	dimension := func(sql string) string { return edited("seller]", fmt.Sprintf("%q]", sql)) }
	var many []string
	for i := range 16 {
		many = append(many, fmt.Sprintf("qty + %d", i+1))
	}
	for name, c := range map[string]struct {
		text string
		line int
		want string // parts of the message, separated by |
	}{
		"empty file":         {"# nothing\n", 1, "is empty"},
		"endless list":       {shop + "tables: [" + strings.Repeat("t, ", 10_001) + "]", 16, "at most 10000 items"},
		"endless cube":       {shop + strings.Repeat("          - sum(qty)\n", 1600), 12, "at most 1600"},
		"not a mapping":      {"- a\n", 1, "must be a mapping"},
		"two documents":      {shop + "---\nproject: other\n", 16, "second YAML document"},
		"not UTF-8":          {with("description: caf\xe9"), 16, "not UTF-8"},
		"tab":                {edited("    partition", "\tpartition"), 10, "invalid YAML|not tabs"},
		"no-break space":     {edited("partition: ", "partition:\u00a0"), 10, "invalid YAML|no-break space"},
		"fence":              {"```yaml\n" + shop, 1, "invalid YAML|Markdown fence"},
		"indentation":        {edited("        measures", "       measures"), 14, "invalid YAML|indentation"},
		"leading quote":      {shop + "          - \"Ledger\".x\n", 16, "invalid YAML|single quotes"},
		"unknown key":        {edited("measures", "mesures"), 14, `unknown key "mesures"|Did you mean measures?`},
		"key in upper case":  {edited("source", "Source"), 2, "Did you mean source?"},
		"misplaced key":      {with("where: qty > 0"), 16, `unknown key "where"|The keys here are name`},
		"repeated key":       {with("measures: []"), 16, "repeated|line 14"},
		"missing key":        {edited("- name: daily\n        ", "- "), 12, "needs a value for the key name"},
		"no list":            {with("derived: product.name"), 16, "derived must be a list"},
		"split in a list":    {edited("seller]", "date_trunc('day', sold_at)]"), 13, "split an expression|date_trunc('day'|double quotes"},
		"split before text":  {edited("seller]", "coalesce(seller_name, 'x')]"), 13, "splits at every comma"},
		"split in a mapping": {with("derived: [{column: left(seller_name, 1), of: seller}]"), 16, "split an expression"},
		"unset variable":     {edited("db.invalid", "${CUBIST_TEST_UNSET}"), 2, "${CUBIST_TEST_UNSET} is not set"},
		"advisor":            {shop + "advisor: atuo\n", 16, "Did you mean auto?"},
		"source load":        {shop + "advisor: {mode: auto, source_load: 0.5}\n", 16, "such as 10%"},
		"time zone":          {shop + "timezone: Mars/Olympus\n", 16, "unknown time zone"},
		"other source":       {edited("postgres:", "mysql:"), 2, "mysql:// sources are not supported"},
		"bad URL":            {edited("db.invalid", "db.invalid:port"), 2, "URL is not valid"},
		"keywords for a URL": {edited("postgres://reader:secret@db.invalid/shop", "host=db password=secret"), 2, "written as a URL"},
		"file options":       {shop + "tables: [{name: t, format: csv}]\n", 16, "not a folder"},
		"bad name":           {edited("daily", "a/b"), 12, "cannot name a cube"},
		"two cubes":          {shop + "      - name: daily\n", 16, "two cubes named daily|line 12"},
		"unknown table":      {edited("JOIN brand", "JOIN brnd"), 5, "no table public.brnd|Did you mean brand?"},
		"unquoted table":     {shop + "tables: [Ledger]\n", 16, `no table public.ledger|Did you mean "Ledger"?`},
		"empty schema":       {shop + "tables: [archive.*]\n", 16, "no table archive.*"},
		"column in a join":   {edited("product.brand_id", "product.brandid"), 8, "brandid|product.brand_id"},
		"right join":         {edited("LEFT JOIN brand", "RIGHT JOIN brand"), 5, "RIGHT, FULL"},
		"cross join":         {edited("LEFT JOIN brand ON brand.id = product.brand_id", "CROSS JOIN brand"), 5, "brand is joined without a condition"},
		"subquery in from":   {edited("JOIN brand ON", "JOIN (SELECT 1 AS id) brand ON"), 5, "only whole tables"},
		"unknown column":     {edited("sum(price)", "sum(prize)"), 15, `"prize" does not exist|sales.price`},
		"unknown alias":      {dimension("prodct.name"), 13, "prodct|product.name"},
		"ambiguous column":   {dimension("name"), 13, "ambiguous"},
		"second statement":   {dimension("qty; DROP TABLE sales"), 13, ""},
		"long chain":         {dimension("qty" + strings.Repeat("+1", 30_000)), 13, ""},
		"repeated dimension": {dimension("sales.sold_on"), 13, "in the cube twice"},
		"constant":           {dimension("1"), 13, "must use a column"},
		"no equality":        {dimension("doc"), 13, "type jsonb|Cast it to text"},
		"aggregate":          {dimension("max(qty)"), 13, "cannot hold an aggregate|measures"},
		"volatile":           {dimension("qty * random()"), 13, "volatile"},
		"clock":              {dimension("current_date - sold_on"), 13, "clock"},
		"clock in a literal": {dimension("sold_on > 'today'"), 13, "clock"},
		"session":            {dimension("seller_name = current_user"), 13, "session"},
		"subquery":           {dimension("qty IN (SELECT id FROM brand)"), 13, "subquery"},
		"window":             {dimension("rank() OVER (ORDER BY qty)"), 13, "window"},
		"clock in a filter":  {edited("partition: sold_on", "where: sold_at < now()"), 10, "clock"},
		"filter of a number": {edited("partition: sold_on", "where: qty"), 10, "must be a condition"},
		"partition of text":  {edited("partition: sold_on", "partition: seller_name"), 10, "format"},
		"changes of a join":  {edited("partition: sold_on", "changes: product.id"), 10, "column of sales"},
		"no aggregate":       {edited("sum(price)", "price"), 15, "not an aggregate|sum(price)"},
		"repeated measure":   {shop + "          - SUM(sales.price)\n", 16, "twice|line 15"},
		"unmergeable":        {edited("sum(price)", "string_agg(seller_name, '-')"), 15, "string_agg"},
		"derived from none":  {with("derived: [seller_name]"), 16, "does not follow from any dimension|of: DIMENSION"},
		"half of a key":      {edited(" sales.site,", "") + "        derived: [city]\n", 16, "does not follow"},
		"host is no such":    {with("derived: [{column: seller_name, of: qty}]"), 16, "qty is not a dimension"},
		"derived dimension":  {with("derived: [seller]"), 16, "twice|line 13"},
		"derived in cuboid":  {with("derived: [city]", "cuboids: [[city]]"), 17, "It is derived"},
		"flat cuboids":       {with("cuboids: [seller]"), 16, "must be a list"},
		"repeated cuboid":    {with("cuboids: [[seller, sold_on], [sold_on, seller]]"), 16, "same dimensions"},
		"nothing to build":   {with("groups: []"), 12, "nothing would be built"},
		"not in includes":    {with("groups: [{includes: [seller], mandatory: [sold_on]}]"), 16, "not in its includes"},
		"short hierarchy":    {with("groups: [{hierarchies: [[seller]]}]"), 16, "at least two"},
		"in two rules":       {with("groups: [{hierarchies: [[seller, sold_on]], joints: [[seller, store_id]]}]"), 16, "seller is already in a hierarchy"},
		"too many cuboids":   {edited("seller]", strings.Join(many, ", ")+"]") + "        budget: unlimited\n", 12, "more than 32768"},
		"budget":             {with("budget: 0.5x"), 16, "not a budget"},
		"no unit":            {with("retention: 30"), 16, "not a duration"},
		"months":             {with("retention: 6M"), 16, "minutes or months"},
		"huge duration":      {with("retention: 999999999d"), 16, "not a duration"},
		"refresh":            {with("refresh: manul"), 16, "Did you mean manual?"},
		"ambiguous start":    {with("start: 01/02/2024"), 16, "01/02/2024"},
		"no partition":       {edited("partition: sold_on", "changes: sold_at") + "        retention: 7d\n", 16, "need a partition"},
		"recipient":          {with("notify: {to: ops}"), 16, "neither a mail address"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := bindText(shopSchema(t), c.text)
			if err == nil {
				t.Fatal("the file was accepted")
			}
			for _, want := range append(strings.Split(c.want, "|"), fmt.Sprintf("/etc/shop.yaml:%d: ", c.line)) {
				if !strings.Contains(err.Error(), want) {
					t.Errorf("no %q in: %.400s", want, err)
				}
			}
			if strings.Contains(err.Error(), "secret") {
				t.Errorf("the password shows in: %s", err)
			}
		})
	}
}

func TestEveryFaultIsReported(t *testing.T) {
	_, err := bindText(shopSchema(t), edited("seller]", "seler]", "sum(price)", "sum(prize)"))
	if err == nil || strings.Count(err.Error(), "/etc/shop.yaml:") != 2 {
		t.Errorf("want two faults, got: %v", err)
	}
}

func TestAliasesCannotExplode(t *testing.T) {
	repeat := func(alias string) string { return strings.Repeat(", "+alias, 300) }
	text := "project: p\nsource: s\nmodels: [&m {name: m, from: t, cubes: [&c {name: c, cuboids: [&l [&d x" +
		repeat("*d") + "]" + repeat("*l") + "]}" + repeat("*c") + "]}" + repeat("*m") + "]"
	if _, err := Read("/p.yaml", text); err == nil || !strings.Contains(err.Error(), "aliases expand") {
		t.Errorf("got %v", err)
	}
}
