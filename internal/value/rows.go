package value

import (
	"sync"
	"unsafe"
)

// Rows is a result that is read once, row by row. It must be closed, which stops any work that is left.
type Rows interface {
	// Next gives the next row, or nil after the last. A row, and any KindEncoded value in it, is valid until the next
	// call; its other values may be kept.
	Next() ([]Value, error)
	Close()
}

// Table is a result in memory. No row of it is nil.
type Table [][]Value

// NewTable makes a table of NULLs in one block of memory.
func NewTable(rows, columns int) Table {
	return make(Table, rows).over(make([]Value, rows*columns), columns)
}

func (t Table) over(cells []Value, columns int) Table {
	for i := range t {
		t[i] = cells[i*columns : (i+1)*columns : (i+1)*columns]
	}
	return t
}

// Loan is the memory of a table that is used again once it is returned. Most results live for microseconds.
type Loan struct {
	rows  Table
	cells []Value
	pool  *sync.Pool
}

// Large loans have a pool of their own, or small results would keep them from the collector for ever.
var smallLoans, largeLoans sync.Pool

func poolFor(rows, columns int) *sync.Pool {
	if rows*max(1, columns) > 64<<10 {
		return &largeLoans
	}
	return &smallLoans
}

// BorrowTable is NewTable, with a Loan that need not be returned.
func BorrowTable(rows, columns int) (Table, *Loan) {
	pool := poolFor(rows, columns)
	l, reused := pool.Get().(*Loan)
	if !reused {
		l = &Loan{pool: pool}
	}
	if cap(l.rows) < rows || cap(l.cells) < rows*columns || l.cells == nil {
		l.rows, l.cells = make(Table, max(rows, cap(l.rows))), make([]Value, max(rows*columns, cap(l.cells)))
	}
	l.rows, l.cells = l.rows[:rows], l.cells[:rows*columns]
	return l.rows.over(l.cells, columns), l
}

// Return ends the life of the table's rows, but not of values that were copied from them.
func (l *Loan) Return() {
	if l != nil {
		clear(l.cells)
		l.pool.Put(l)
	}
}

// RowBytes is the memory of a row of a Table, without what its values refer to.
func RowBytes(columns int) int {
	return int(unsafe.Sizeof([]Value{})) + columns*int(unsafe.Sizeof(Null))
}

// Bytes is the memory of the rows, with their text.
func (t Table) Bytes() (bytes int) {
	for _, row := range t {
		bytes += RowBytes(len(row))
		for i := range row {
			bytes += row[i].Bytes()
		}
	}
	return bytes
}

// Bytes is the memory that a value refers to.
func (v *Value) Bytes() int {
	switch v.kind {
	case KindText:
		return int(v.bits)
	case KindArray:
		return Table{v.Elements()}.Bytes()
	}
	return 0
}

// Rows reads the table from its start.
func (t Table) Rows() Rows { return &tableRows{rest: t} }

type tableRows struct{ rest Table }

func (r *tableRows) Next() ([]Value, error) {
	if len(r.rest) == 0 {
		return nil, nil
	}
	row := r.rest[0]
	r.rest = r.rest[1:]
	return row, nil
}

func (r *tableRows) Close() { r.rest = nil }

// Collect reads and closes rows, which must hold no KindEncoded value.
func Collect(rows Rows) (Table, error) {
	defer rows.Close()
	var table Table
	for {
		row, err := rows.Next()
		if row == nil {
			return table, err
		}
		table = append(table, append(make([]Value, 0, len(row)), row...))
	}
}
