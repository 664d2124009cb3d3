package importer

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/server/kylin/hive"
	"github.com/cubist-db/cubist/server/kylin/metadata"
)

// table is a table or a stream.
type table struct {
	identity string // DB.TABLE
	name     string // TABLE
	sql      string // as the project file names it
	columns  []*column
	stream   *stream // nil for a table
}

type column struct {
	place
	name       string // in upper case
	sqlType    string
	expression string // Hive SQL, if it is computed
}

type stream struct {
	brokers     []string
	topic, time string
	// dormant says that it and its models are commented out.
	dormant bool
}

// timeColumns are those that every stream has without declaring them.
var timeColumns = []string{"MINUTE_START", "HOUR_START", "DAY_START", "WEEK_START", "MONTH_START", "QUARTER_START", "YEAR_START"}

func canonical(name string) string {
	return strings.ToUpper(strings.TrimSpace(strings.NewReplacer("`", "", `"`, "").Replace(name)))
}

func identityOf(t *metadata.Table) string {
	return canonical(cmp.Or(t.Database, "DEFAULT") + "." + t.Name)
}

func identifier(name string) string { return builtin.QuoteIdentifier(strings.ToLower(name)) }

func (im *importer) findTable(identity string) *table {
	if identity = canonical(identity); !strings.Contains(identity, ".") {
		identity = "DEFAULT." + identity
	}
	for _, t := range im.tables {
		if t.identity == identity {
			return t
		}
	}
	return nil
}

func (im *importer) addTable(stored file[metadata.Table], topics []file[metadata.Topic]) {
	declared := &stored.content
	t := &table{identity: identityOf(declared), name: canonical(declared.Name)}
	switch {
	case t.name == "":
		im.fault(stored.at("name"), "is missing")
	case len(declared.Columns) == 0:
		im.fault(stored.at("columns"), "is missing or empty")
	case im.findTable(t.identity) != nil:
		return // the project has its own copy
	}
	t.sql = identifier(t.name)
	if database, _, _ := strings.Cut(t.identity, "."); database != "DEFAULT" {
		t.sql = identifier(database) + "." + t.sql
	}
	seen := map[string]bool{}
	for i, c := range declared.Columns {
		at, name := stored.at("columns[%d]", i), canonical(c.Name)
		if name == "" || seen[name] {
			im.fault(at.at(".name"), "is missing, or is that of an earlier column")
		}
		seen[name] = true
		t.columns = append(t.columns, &column{at.at(".cc_expr"), name, im.sqlType(at.at(".datatype"), t.identity+"."+name, c.Datatype), c.Expression})
	}
	if declared.IsStream() {
		im.connect(t, topics)
	}
	im.tables = append(im.tables, t)
}

var sqlTypes = map[string]string{
	"string": "text", "varchar": "text", "char": "text", "boolean": "boolean", "binary": "bytea",
	"tinyint": "smallint", "byte": "smallint", "smallint": "smallint", "short": "smallint", "int": "integer", "integer": "integer", "int4": "integer",
	"bigint": "bigint", "long": "bigint", "long8": "bigint", "float": "real", "real": "real", "double": "double precision",
	"date": "date", "time": "time", "timestamp": "timestamp", "datetime": "timestamp", "decimal": "numeric", "numeric": "numeric",
}

func (im *importer) sqlType(at place, subject, datatype string) string {
	written := strings.ToLower(strings.ReplaceAll(datatype, " ", ""))
	name, size, _ := strings.Cut(written, "(")
	sqlType := sqlTypes[name]
	if sqlType == "numeric" {
		sqlType += "(" + cmp.Or(size, "19,4)")
	} else if strings.Contains(name, "<") {
		im.note("column "+subject, "Its type %s is read as text.", datatype)
		return "text"
	}
	if _, err := binder.ParseType(sqlType); err != nil {
		im.fault(at, "%q is not a type of Kylin's", datatype)
	}
	return sqlType
}

func (c *column) kind() hive.Kind {
	switch name, _, _ := strings.Cut(c.sqlType, "("); name {
	case "text":
		return hive.Text
	case "smallint", "integer", "bigint", "real", "double precision", "numeric":
		return hive.Number
	}
	return hive.Other
}

func (t *table) column(name string) *column { return findColumn(t.columns, name) }

func findColumn(columns []*column, name string) *column {
	if i := slices.IndexFunc(columns, func(c *column) bool { return c.name == name }); i >= 0 {
		return columns[i]
	}
	return nil
}

// connect makes a table a stream.
func (im *importer) connect(t *table, topics []file[metadata.Topic]) {
	subject := "stream " + t.identity
	t.stream = &stream{brokers: []string{"BROKER:9092"}, topic: "TOPIC", time: "timestamp", dormant: true}
	if i := slices.IndexFunc(topics, func(f file[metadata.Topic]) bool { return canonical(f.content.Name) == t.identity }); i >= 0 {
		im.readTopic(t.stream, topics[i])
		if t.stream.dormant = im.SkipStreams; im.SkipStreams {
			im.note(subject, "It and its models are commented out, as asked.")
		}
	} else {
		im.note(subject, "It and its models are commented out: the dump has no file for it in kafka or streaming_v2. Fill in brokers, topic and time.")
		if i := slices.IndexFunc(t.columns, func(c *column) bool { return c.sqlType == "timestamp" && !slices.Contains(timeColumns, c.name) }); i >= 0 {
			t.stream.time = t.columns[i].name
		}
	}
	t.stream.time = strings.ToLower(t.stream.time)
	if event := t.column(canonical(t.stream.time)); event != nil {
		event.sqlType = "timestamp"
	} else {
		t.columns = append(t.columns, &column{name: canonical(t.stream.time), sqlType: "timestamp"})
	}
}

func (im *importer) readTopic(s *stream, stored file[metadata.Topic]) {
	declared := stored.content
	s.brokers = strings.FieldsFunc(declared.Properties["bootstrap.servers"], func(r rune) bool { return r == ',' || r == ' ' })
	for _, cluster := range declared.Clusters {
		for _, broker := range cluster.Brokers {
			s.brokers = append(s.brokers, net.JoinHostPort(broker.Host, strconv.FormatInt(int64(broker.Port), 10)))
		}
	}
	for property := range strings.SplitSeq(declared.ParserProperties, ";") {
		if name, found := strings.CutPrefix(strings.TrimSpace(property), "tsColName="); found {
			declared.TimeField = name
		}
	}
	s.topic, s.time = cmp.Or(declared.Topic, declared.Properties["topic"]), cmp.Or(declared.Parser.TimeField, declared.TimeField, s.time)
	if s.topic == "" {
		im.fault(stored.at("topic"), "is missing")
	}
	if len(s.brokers) == 0 {
		im.fault(stored.place, "it names no broker, in clusters or in properties")
	}
}
