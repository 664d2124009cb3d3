// Package projectfile owns the YAML of a project file: its keys, its literals, and where each thing stands in it. What
// the SQL in it means is for package bind to say.
package projectfile

// File is a project file, with ${NAME} expanded. A list that is nil was left out.
type File struct {
	Place
	Project  Text     `yaml:"project,required" help:"The database name that clients connect to"`
	Source   Text     `yaml:"source" help:"postgres://..., clickhouse://..., or a folder of Parquet and CSV files"`
	TimeZone Text     `yaml:"timezone" help:"For sessions, segments and dimensions; by default the source's"`
	Tables   []Table  `yaml:"tables" help:"Tables that are visible besides the models'; SCHEMA.* takes a schema"`
	Streams  []Stream `yaml:"streams" help:"Kafka topics that are tables too"`
	Pushdown Pushdown `yaml:"pushdown" help:"What queries that no cube answers may cost the source"`
	Advisor  Advisor  `yaml:"advisor" help:"suggest, auto or off"`
	Models   []Model  `yaml:"models" help:"Fact tables with their joins and cubes"`
}

// Table is a visible table, and for a folder how to read it.
type Table struct {
	Place
	Name              Text    `yaml:"name,required,alone" help:"The table, with its schema unless that is public"`
	Path              Text    `yaml:"path" help:"A file or sub-folder, relative to the source"`
	Format            Text    `yaml:"format" help:"parquet or csv; by default the extension tells"`
	Header            *Bool   `yaml:"header" help:"Whether a CSV file names its columns"`
	HeaderLine        Count   `yaml:"header_line" help:"The line of a CSV file's header, where a title above it leaves that in doubt"`
	TotalsRow         *Bool   `yaml:"totals_row" help:"Whether a last row of a CSV file that looks like totals is left out, where that is in doubt"`
	Delimiter         Text    `yaml:"delimiter" help:"Between the fields of a CSV file"`
	Columns           Columns `yaml:"columns" help:"Names and types; without a header, in the file's order"`
	ReadyMarker       Text    `yaml:"ready_marker" help:"Files count only once a file of this name is beside or above them"`
	DateFormat        Text    `yaml:"date_format" help:"As for to_date, such as DD/MM/YYYY"`
	DecimalSeparator  Text    `yaml:"decimal_separator" help:"A point or a comma"`
	Encoding          Text    `yaml:"encoding" help:"utf-8, latin-1 or utf-16"`
	AcceptRowSecurity Bool    `yaml:"accept_row_security" help:"Show all users the rows that the source's role can see"`
}

// Stream is a Kafka topic that is read as a table.
type Stream struct {
	Place
	Name      Text     `yaml:"name,required" help:"The table's name"`
	Brokers   []Text   `yaml:"brokers,required,single" help:"Each as HOST:PORT"`
	Topic     Text     `yaml:"topic,required" help:"Its events are JSON objects"`
	Time      Text     `yaml:"time,required" help:"The column that holds each event's time"`
	Columns   Columns  `yaml:"columns,required" help:"Names and types; nested names are joined by _"`
	Retention Duration `yaml:"retention" help:"How long landed events are kept"`
	TLS       *TLS     `yaml:"tls" help:"true, or PEM files"`
	SASL      *SASL    `yaml:"sasl" help:"A login to the brokers"`
}

// TLS says how to trust a broker, and to be trusted by it.
type TLS struct {
	Place
	Enabled     Bool `yaml:"enabled,alone" help:"Whether to use TLS"`
	CA          Text `yaml:"ca" help:"The authority of the brokers' certificates"`
	Certificate Text `yaml:"certificate" help:"The client's certificate"`
	Key         Text `yaml:"key" help:"The client's key"`
}

// SASL is a login to a broker.
type SASL struct {
	Place
	Mechanism Text `yaml:"mechanism,required" help:"plain, scram-sha-256 or scram-sha-512"`
	User      Text `yaml:"user,required" help:"The name to log in as"`
	Password  Text `yaml:"password,required" help:"Must be a variable"`
}

// Columns are the names and types of a stream's or file's columns, in order.
type Columns []struct{ Name, Type Text }

// Pushdown bounds what misses may cost the source.
type Pushdown struct {
	Place
	Enabled     *Bool     `yaml:"enabled" help:"With false, a query that no cube answers fails"`
	Timeout     *Duration `yaml:"timeout" help:"The longest that such a query may take"`
	Connections Count     `yaml:"connections" help:"To the source; further queries queue"`
}

// Advisor says how a project learns from its queries.
type Advisor struct {
	Place
	Mode        Text     `yaml:"mode,alone" help:"suggest, auto or off"`
	Budget      Size     `yaml:"budget" help:"The size of the advisor's cubes together"`
	SourceLoad  Percent  `yaml:"source_load" help:"The share of the time for which it may read the source"`
	RetireAfter Duration `yaml:"retire_after" help:"A query not asked for this long no longer counts"`
}

// Model is a fact table with its joins and cubes.
type Model struct {
	Place
	Name      Text       `yaml:"name,required" help:"The model's name"`
	From      Text       `yaml:"from,required" help:"The fact table, then a JOIN or LEFT JOIN for each lookup"`
	Where     Text       `yaml:"where" help:"A query hits only if its own filter implies this one"`
	Partition *Partition `yaml:"partition" help:"A date or timestamp that divides cubes into segments"`
	Changes   Text       `yaml:"changes" help:"A column of the fact table that rises when a row changes"`
	Cubes     []Cube     `yaml:"cubes" help:"The model's cubes"`
}

// Partition places a model's rows in time.
type Partition struct {
	Place
	Column     Text `yaml:"column,required,alone" help:"A column or expression"`
	TimeColumn Text `yaml:"time_column" help:"The time of day, where that is apart from the date"`
	Format     Text `yaml:"format" help:"A pattern such as yyyyMMdd, or unix or unix_ms"`
}

// Cube names dimensions and measures of a model.
type Cube struct {
	Place
	Name         Text       `yaml:"name,required" help:"Unique in the project"`
	Description  Text       `yaml:"description" help:"Shown in lists of cubes"`
	Dimensions   []Text     `yaml:"dimensions" help:"Columns or expressions, in the preferred sort order"`
	Derived      []Derived  `yaml:"derived" help:"Columns that follow from dimensions, and add no cuboids"`
	Measures     []Text     `yaml:"measures" help:"Aggregates; count(*) is always there"`
	Groups       []Group    `yaml:"groups" help:"The candidate cuboids; by default one group of all dimensions"`
	Budget       *Budget    `yaml:"budget" help:"All cuboids together: a multiple of the largest, a size, or unlimited"`
	Cuboids      [][]Text   `yaml:"cuboids" help:"Lists of dimensions that are always built, sorted as written"`
	Refresh      Text       `yaml:"refresh" help:"auto, or manual to build only when told"`
	MaxStaleness *Duration  `yaml:"max_staleness" help:"A range not verified within this time is read from the source"`
	Start        Text       `yaml:"start" help:"Where segments begin"`
	AutoMerge    []Duration `yaml:"auto_merge" help:"Lengths into which adjoining segments are merged"`
	Volatile     Duration   `yaml:"volatile_range" help:"The newest span, which is not merged"`
	Retention    Duration   `yaml:"retention" help:"Older segments are dropped, and read from the source"`
	ShardBy      Text       `yaml:"shard_by" help:"The dimension that spreads cells over ClickHouse's shards"`
	Build        Build      `yaml:"build" help:"Overrides the server's limits"`
	Notify       Notify     `yaml:"notify" help:"Who hears of the cube's jobs"`
}

// Derived is a column that follows from dimensions.
type Derived struct {
	Place
	Column Text   `yaml:"column,required,alone" help:"A column or expression"`
	Of     []Text `yaml:"of,single" help:"The dimensions that it follows from"`
}

// Group is an aggregation group.
type Group struct {
	Place
	Includes      []Text   `yaml:"includes" help:"By default all dimensions"`
	Mandatory     []Text   `yaml:"mandatory,single" help:"In every cuboid"`
	Hierarchies   [][]Text `yaml:"hierarchies" help:"Lists in which each dimension comes only with those before it"`
	Joints        [][]Text `yaml:"joints" help:"Lists of dimensions that come together or not at all"`
	MaxDimensions Count    `yaml:"max_dimensions" help:"The most in one cuboid"`
}

// Build overrides the server's limits for one cube.
type Build struct {
	Place
	Memory  Size  `yaml:"memory" help:"Past this, a build spills to disk"`
	Workers Count `yaml:"workers" help:"Threads of one build"`
}

// Notify says who hears of a cube's jobs.
type Notify struct {
	Place
	To     []Text `yaml:"to,required,single" help:"Mail addresses and webhooks' URLs"`
	Events []Text `yaml:"events,single" help:"failed, finished or discarded"`
}
