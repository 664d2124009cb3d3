package catalog

import (
	"time"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Model is a fact table with its joins, bound. Its expressions are folded and normalised as a query's are, and name the
// fact table as relation 1 and Joins[i] as relation i+2.
type Model struct {
	Name      string
	Fact      *tree.Relation
	Joins     []Join       // each refers only to relations before it
	Where     []*tree.Expr // conjuncts
	Partition *Partition   // nil if a cube is one segment
	Changes   *tree.Expr   // nil, or a fact column that rises when a row changes
	// Stream is set if the fact table is one. Partition is then the time at which its events landed.
	Stream *Stream
	// Settings are those under which the model's expressions are evaluated.
	Settings value.Settings
	Origin   Origin
}

// Relation gives the fact table or lookup that the model's expressions know by id.
func (m *Model) Relation(id tree.RelID) *tree.Relation {
	if id == 1 {
		return m.Fact
	}
	return m.Joins[id-2].Relation
}

// Origin is the part of a signature that a model's trees do not show.
type Origin struct {
	Source     Source
	Collations map[string]tree.Collation
	// PartitionBy is the partition's column or expression, and its time column if it has one.
	PartitionBy     []*tree.Expr
	PartitionFormat string
}

// Join is a lookup table and how the model reaches it.
type Join struct {
	Relation *tree.Relation
	Left     bool
	On       []*tree.Expr // all of the ON clause, as conjuncts
	// Keys are the conjuncts of On that equate a column of the lookup with a column of an earlier relation.
	Keys []JoinKey
}

// JoinKey is one equality of a join: two plain columns, without the casts that On may put around them.
type JoinKey struct {
	Foreign, Primary *tree.Expr
}

// Cube names dimensions and measures of a model, and holds the segments built so far.
type Cube struct {
	Name        string
	Description string
	Model       *Model
	// Signature changes when stored segments would no longer be right for the definition.
	Signature string

	// Attributes are what cells can be filtered and grouped by: the dimensions, then the derived columns.
	Attributes []Attribute
	// Measures are the stored states. The first is count(*).
	Measures []Measure

	Groups  []Group // no groups means only the Cuboids
	Cuboids [][]int // always built: dimensions in their sort order
	Budget  Budget
	// Demand guides the choice within Budget. With FollowsDemand, a change to it has built segments choose again.
	Demand        []Demand
	FollowsDemand bool
	// Learned marks a cube of the advisor's.
	Learned bool

	Manual       bool           // refresh: manual
	MaxStaleness *time.Duration // nil for no bound
	Start        int64          // on the partition's axis; NoStart if the cube covers all the past
	AutoMerge    []time.Duration
	Volatile     time.Duration
	Retention    time.Duration // 0 keeps everything
	ShardBy      *tree.Expr
	Memory       int64 // for a build; 0 takes the server's
	Workers      int   // likewise
	Notify       Notify

	Disabled bool
	// Segments are ascending and disjoint. What they leave out is read from the source.
	Segments []*Segment
	// Snapshots holds, by index into Model.Joins, each lookup that the segments were verified against, or nil. It is a
	// cube of the lookup alone, whose attributes are the plain columns that the model uses, with one segment of one cuboid.
	Snapshots []*Cube

	// retiredText is the project file that defines a retiring cube.
	retiredText string
}

// Attribute is a dimension or a derived column.
type Attribute struct {
	Name string // as the user wrote it
	Expr *tree.Expr
	// Hosts are the dimensions that a derived column follows from. A dimension has none.
	Hosts []int
	// Snapshot marks a derived column that no cuboid stores: a plain column of a lookup that is joined by nothing but a
	// one-column key, whose foreign key is its one host. A query reads it through the lookup's snapshot. Other derived
	// columns are stored in each cuboid that has their hosts.
	Snapshot bool
}

// Group is an aggregation group. Its numbers index Cube.Attributes.
type Group struct {
	Includes      []int
	Mandatory     []int
	Hierarchies   [][]int
	Joints        [][]int
	MaxDimensions int // 0 for no cap
}

// Budget bounds the size of a cube's cuboids together. The zero Budget is unlimited.
type Budget struct {
	Factor float64 // times the largest cuboid
	Bytes  int64
}

// Notify says who hears of a cube's jobs.
type Notify struct {
	To     []string // mail addresses and webhook URLs
	Events []string
}

// MeasureKind is a kind of mergeable state.
type MeasureKind string

// The kinds of measure. Each ignores a row whose first argument is NULL; a FILTER is part of that argument.
const (
	// Count counts rows. With no argument it is count(*).
	Count MeasureKind = "count"
	// Sum adds integers, numerics, floats or intervals.
	Sum MeasureKind = "sum"
	// Min and Max are for types that value.Compare orders as the source does, booleans among them.
	Min MeasureKind = "min"
	Max MeasureKind = "max"
	// Distinct is the exact set of values.
	Distinct MeasureKind = "distinct"
	// Histogram is each value with its count, for exact percentiles.
	Histogram MeasureKind = "histogram"
	// Moments serves variance and standard deviation.
	Moments MeasureKind = "moments"
	// HyperLogLog has 2^Size registers.
	HyperLogLog MeasureKind = "hyperloglog"
	// Digest is a t-digest of double precision values.
	Digest MeasureKind = "digest"
	// TopN sums Args[0] for each value of Args[1], NULL sums and keys included, and serves the largest Size of them.
	TopN MeasureKind = "top_n"
)

// Measure is one stored state. A declared aggregate needs one or more: avg is a Sum and a Count.
type Measure struct {
	Kind MeasureKind
	Args []*tree.Expr
	Size int
}
