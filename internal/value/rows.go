package value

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
	cells := make([]Value, rows*columns)
	table := make(Table, rows)
	for i := range table {
		table[i] = cells[i*columns : (i+1)*columns : (i+1)*columns]
	}
	return table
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
