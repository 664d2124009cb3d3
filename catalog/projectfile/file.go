// Package projectfile owns the YAML of a project file: its keys, its literals, and where each thing stands in it. What
// the SQL in it means is for package bind to say.
package projectfile

// File is a project file, with ${NAME} expanded. A list that is nil was left out.
type File struct {
	Place
	Project  Text     `yaml:"project,required"`
	Source   Text     `yaml:"source"`
	TimeZone Text     `yaml:"timezone"`
	Tables   []Table  `yaml:"tables"`
	Streams  []Stream `yaml:"streams"`
	Pushdown Pushdown `yaml:"pushdown"`
	Advisor  Advisor  `yaml:"advisor"`
	Models   []Model  `yaml:"models"`
}

// Table is a visible table, and for a folder how to read it.
type Table struct {
	Place
	Name              Text    `yaml:"name,required,alone"`
	Path              Text    `yaml:"path"`
	Format            Text    `yaml:"format"`
	Header            *Bool   `yaml:"header"`
	Delimiter         Text    `yaml:"delimiter"`
	Columns           Columns `yaml:"columns"`
	ReadyMarker       Text    `yaml:"ready_marker"`
	DateFormat        Text    `yaml:"date_format"`
	DecimalSeparator  Text    `yaml:"decimal_separator"`
	Encoding          Text    `yaml:"encoding"`
	AcceptRowSecurity Bool    `yaml:"accept_row_security"`
}

// Stream is a Kafka topic that is read as a table.
type Stream struct {
	Place
	Name      Text     `yaml:"name,required"`
	Brokers   []Text   `yaml:"brokers,required,single"`
	Topic     Text     `yaml:"topic,required"`
	Time      Text     `yaml:"time,required"`
	Columns   Columns  `yaml:"columns,required"`
	Retention Duration `yaml:"retention"`
	TLS       *TLS     `yaml:"tls"`
	SASL      *SASL    `yaml:"sasl"`
}

// TLS says how to trust a broker, and to be trusted by it.
type TLS struct {
	Place
	Enabled     Bool `yaml:"enabled,alone"`
	CA          Text `yaml:"ca"`
	Certificate Text `yaml:"certificate"`
	Key         Text `yaml:"key"`
}

// SASL is a login to a broker.
type SASL struct {
	Place
	Mechanism Text `yaml:"mechanism,required"`
	User      Text `yaml:"user,required"`
	Password  Text `yaml:"password,required"`
}

// Columns are the names and types of a stream's or file's columns, in order.
type Columns []struct{ Name, Type Text }

// Pushdown bounds what misses may cost the source.
type Pushdown struct {
	Place
	Enabled     *Bool     `yaml:"enabled"`
	Timeout     *Duration `yaml:"timeout"`
	Connections Count     `yaml:"connections"`
}

// Advisor says how a project learns from its queries.
type Advisor struct {
	Place
	Mode        Text     `yaml:"mode,alone"`
	Budget      Size     `yaml:"budget"`
	SourceLoad  Percent  `yaml:"source_load"`
	RetireAfter Duration `yaml:"retire_after"`
}

// Model is a fact table with its joins and cubes.
type Model struct {
	Place
	Name      Text       `yaml:"name,required"`
	From      Text       `yaml:"from,required"`
	Where     Text       `yaml:"where"`
	Partition *Partition `yaml:"partition"`
	Changes   Text       `yaml:"changes"`
	Cubes     []Cube     `yaml:"cubes"`
}

// Partition places a model's rows in time.
type Partition struct {
	Place
	Column     Text `yaml:"column,required,alone"`
	TimeColumn Text `yaml:"time_column"`
	Format     Text `yaml:"format"`
}

// Cube names dimensions and measures of a model.
type Cube struct {
	Place
	Name         Text       `yaml:"name,required"`
	Description  Text       `yaml:"description"`
	Dimensions   []Text     `yaml:"dimensions"`
	Derived      []Derived  `yaml:"derived"`
	Measures     []Text     `yaml:"measures"`
	Groups       []Group    `yaml:"groups"`
	Budget       *Budget    `yaml:"budget"`
	Cuboids      [][]Text   `yaml:"cuboids"`
	Refresh      Text       `yaml:"refresh"`
	MaxStaleness *Duration  `yaml:"max_staleness"`
	Start        Text       `yaml:"start"`
	AutoMerge    []Duration `yaml:"auto_merge"`
	Volatile     Duration   `yaml:"volatile_range"`
	Retention    Duration   `yaml:"retention"`
	ShardBy      Text       `yaml:"shard_by"`
	Build        Build      `yaml:"build"`
	Notify       Notify     `yaml:"notify"`
}

// Derived is a column that follows from dimensions.
type Derived struct {
	Place
	Column Text   `yaml:"column,required,alone"`
	Of     []Text `yaml:"of,single"`
}

// Group is an aggregation group.
type Group struct {
	Place
	Includes      []Text   `yaml:"includes"`
	Mandatory     []Text   `yaml:"mandatory,single"`
	Hierarchies   [][]Text `yaml:"hierarchies"`
	Joints        [][]Text `yaml:"joints"`
	MaxDimensions Count    `yaml:"max_dimensions"`
}

// Build overrides the server's limits for one cube.
type Build struct {
	Place
	Memory  Size  `yaml:"memory"`
	Workers Count `yaml:"workers"`
}

// Notify says who hears of a cube's jobs.
type Notify struct {
	Place
	To     []Text `yaml:"to,required,single"`
	Events []Text `yaml:"events,single"`
}
