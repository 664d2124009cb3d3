// Package metadata owns the JSON in which Apache Kylin 2 and 3 describe tables, models and cubes, both in a metadata dump
// and over REST. Fields that mean nothing to Cubist are left out.
package metadata

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

// Integer is a whole number that may be written as a string, as Kylin allows.
type Integer int64

// UnmarshalJSON takes null and "" for 0.
func (n *Integer) UnmarshalJSON(data []byte) error {
	text := strings.TrimSpace(strings.Trim(string(data), `"`))
	if text == "null" || text == "" {
		return nil
	}
	parsed, err := strconv.ParseInt(text, 10, 64)
	if *n = Integer(parsed); err != nil {
		return &json.UnmarshalTypeError{Value: string(data[:min(len(data), 40)]), Type: reflect.TypeFor[int64]()}
	}
	return nil
}

// Entity is what all named things have.
type Entity struct {
	UUID         string  `json:"uuid"`
	Name         string  `json:"name"`
	LastModified Integer `json:"last_modified"`
}

// Project lists what belongs to a project.
type Project struct {
	Entity
	Owner        string        `json:"owner"`
	Status       string        `json:"status"`
	Description  string        `json:"description"`
	Created      Integer       `json:"create_time_utc"`
	Tables       []string      `json:"tables"`
	Models       []string      `json:"models"`
	Realizations []Realization `json:"realizations"`
}

// Realization is a CUBE or a HYBRID.
type Realization struct {
	Type string `json:"type"`
	Name string `json:"realization"`
}

// Table is a table of Hive, JDBC or Kafka.
type Table struct {
	Entity
	Database   string   `json:"database"`
	Columns    []Column `json:"columns"`
	SourceType Integer  `json:"source_type"`
}

// IsStream reports whether the table is a Kafka topic.
func (t *Table) IsStream() bool { return t.SourceType == 1 || t.SourceType == 20 || t.SourceType == 21 }

// Column is a column of a Table.
type Column struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Datatype string `json:"datatype"`
	// Expression is the Hive SQL of a computed column.
	Expression string `json:"cc_expr,omitempty"`
}

// Model is a fact table with its joins.
type Model struct {
	Entity
	Draft      bool              `json:"is_draft"`
	FactTable  string            `json:"fact_table"`
	FactAlias  string            `json:"fact_table_alias,omitempty"`
	Lookups    []Lookup          `json:"lookups"`
	JoinTables []Lookup          `json:"join_tables,omitempty"`
	Computed   []ComputedColumn  `json:"computed_columns,omitempty"`
	Dimensions []ModelDimensions `json:"dimensions"`
	Metrics    []string          `json:"metrics"`
	Filter     string            `json:"filter_condition"`
	Partition  Partition         `json:"partition_desc"`
}

// Lookup is a joined table.
type Lookup struct {
	Table string `json:"table"`
	Alias string `json:"alias"`
	Kind  string `json:"kind"`
	Join  Join   `json:"join"`
}

// Join has the two sides of a key as parallel lists.
type Join struct {
	Type       string   `json:"type"`
	PrimaryKey []string `json:"primary_key"`
	ForeignKey []string `json:"foreign_key"`
}

// ComputedColumn is a column that a model adds to one of its tables.
type ComputedColumn struct {
	Table      string `json:"tableIdentity"`
	Alias      string `json:"tableAlias"`
	Name       string `json:"columnName"`
	Expression string `json:"expression"`
	Datatype   string `json:"datatype"`
}

// ModelDimensions are the columns of one table that cubes may group by.
type ModelDimensions struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
}

// Partition has Java's patterns for formats. DateColumn is nil or empty for none.
type Partition struct {
	DateColumn *string `json:"partition_date_column"`
	DateFormat string  `json:"partition_date_format,omitempty"`
	TimeColumn string  `json:"partition_time_column,omitempty"`
	TimeFormat string  `json:"partition_time_format,omitempty"`
	Builder    string  `json:"partition_condition_builder,omitempty"`
}

// Instance is a cube as it is built. Descriptor names its definition.
type Instance struct {
	Entity
	Descriptor string `json:"descriptor"`
}

// Cube is a cube's definition. Its times are in milliseconds.
type Cube struct {
	Entity
	Draft       bool        `json:"is_draft"`
	Model       string      `json:"model_name"`
	Description string      `json:"description"`
	Dimensions  []Dimension `json:"dimensions"`
	Measures    []Measure   `json:"measures"`
	RowKey      struct {
		Columns []RowKeyColumn `json:"rowkey_columns"`
	} `json:"rowkey"`
	Groups      []Group        `json:"aggregation_groups"`
	Cuboids     [][]string     `json:"mandatory_dimension_set_list"`
	BlackList   []Integer      `json:"cuboid_black_list,omitempty"`
	NullStrings []string       `json:"null_string"`
	Start       Integer        `json:"partition_date_start"`
	AutoMerge   []Integer      `json:"auto_merge_time_ranges"`
	Volatile    Integer        `json:"volatile_range"`
	Retention   Integer        `json:"retention_range"`
	Notify      []string       `json:"notify_list,omitempty"`
	NotifyOn    []string       `json:"status_need_notify,omitempty"`
	Properties  map[string]any `json:"override_kylin_properties,omitempty"`
}

// Dimension has either a Column or Derived ones.
type Dimension struct {
	Name    string   `json:"name"`
	Table   string   `json:"table"`
	Column  *string  `json:"column"`
	Derived []string `json:"derived"`
}

// RowKeyColumn is a stored dimension.
type RowKeyColumn struct {
	Column  string `json:"column"`
	ShardBy bool   `json:"isShardBy"`
}

// Measure is a named Function.
type Measure struct {
	Name     string   `json:"name"`
	Function Function `json:"function"`
}

// Function is an aggregate, such as SUM.
type Function struct {
	Expression string     `json:"expression"`
	Parameter  *Parameter `json:"parameter"`
	ReturnType string     `json:"returntype"`
}

// Parameter is a "column" or a "constant", and a link to the next.
type Parameter struct {
	Type  string     `json:"type"`
	Value string     `json:"value"`
	Next  *Parameter `json:"next_parameter"`
}

// Group is an aggregation group.
type Group struct {
	Includes []string `json:"includes"`
	Rule     Rule     `json:"select_rule"`
}

// Rule narrows a Group.
type Rule struct {
	Mandatory   []string   `json:"mandatory_dims"`
	Hierarchies [][]string `json:"hierarchy_dims"`
	Joints      [][]string `json:"joint_dims"`
	Cap         Integer    `json:"dim_cap,omitempty"`
}

// Topic says where a streaming table's events come from. It joins the two forms of that: the first fields are those of
// the folder kafka, and the last two those of streaming_v2.
type Topic struct {
	Entity
	Topic    string `json:"topic"`
	Clusters []struct {
		Brokers []struct {
			Host string  `json:"host"`
			Port Integer `json:"port"`
		} `json:"brokers"`
	} `json:"clusters"`
	TimeField        string `json:"timestampField"`
	ParserProperties string `json:"parserProperties"`

	Properties map[string]string `json:"properties"`
	Parser     struct {
		TimeField string `json:"ts_col_name"`
	} `json:"parser_info"`
}
