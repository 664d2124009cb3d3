package load

import (
	"slices"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
)

// lookup is a table to join. Its rows are sorted into classes that are alike in all the columns that the load reads, which
// keeps what a fact row touches small. Class 0 is that of a fact row without a partner.
type lookup struct {
	storage.Lookup
	index   *keyIndex
	classes int
	columns map[int]*lookupColumn
}

type lookupColumn struct {
	dictionary *dict.Dictionary
	codes      []uint32       // by class
	values     *column.Column // by class; nil unless it is a foreign key or a measure's argument
}

// newLookup prepares a table of which the given columns, with the given types, are read.
func newLookup(spec storage.Lookup, types map[int]value.Type) (*lookup, error) {
	l := &lookup{Lookup: spec, columns: map[int]*lookupColumn{}}
	rows := 0
	for _, batch := range spec.Rows {
		rows += batch.Rows
	}
	var used, sizes []int
	var digits []kernel.Digit
	for index, t := range types {
		builder, codes, at := dict.NewBuilder(t), make([]uint32, rows+1), 1
		builder.Add(&value.Vector{Values: []value.Value{value.Null}}, codes[:1])
		for _, batch := range spec.Rows {
			builder.Add(&batch.Columns[index], codes[at:at+batch.Rows])
			at += batch.Rows
		}
		dictionary, mapping := builder.Finish()
		l.columns[index] = &lookupColumn{dictionary: dictionary}
		used, sizes = append(used, index), append(sizes, dictionary.Len())
		digits = append(digits, kernel.Digit{Codes: column.IntsOf(codes), Map: mapping})
	}
	// One more digit tells the absent row from a row of NULLs.
	present := slices.Repeat([]uint8{1}, rows+1)
	present[0] = 0
	classOf, groups := number(append(digits, kernel.Digit{Codes: column.IntsOf(present)}), append(sizes, 2), rows+1)
	l.classes = groups.Len()
	for i, index := range used {
		l.columns[index].codes = digitOf(groups, i)
	}
	var err error
	l.index, err = newKeyIndex(spec, classOf[1:], l.classes)
	return l, err
}

// number gives each of some rows the number of its digits among all the different ones, in order of appearance.
func number(digits []kernel.Digit, sizes []int, rows int) ([]uint32, *kernel.Groups) {
	groups, numbers := &kernel.Groups{}, make([]uint32, 0, rows)
	groups.Reset(sizes, rows)
	for start := 0; start < rows; start += kernel.BatchRows {
		numbers = append(numbers, groups.Assign(digits, column.Span(start, min(rows, start+kernel.BatchRows)))...)
	}
	return numbers, groups
}

func digitOf(groups *kernel.Groups, digit int) []uint32 {
	codes := make([]uint32, groups.Len())
	groups.Digits(codes, digit, 0)
	return codes
}

// keepValues prepares a column to be read as values.
func (c *lookupColumn) keepValues() {
	if c.values != nil {
		return
	}
	var values column.Builder
	for _, code := range c.codes {
		values.Append(c.dictionary.Value(code))
	}
	c.values = values.Finish()
}
