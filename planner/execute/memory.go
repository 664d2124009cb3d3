package execute

import (
	"github.com/dustin/go-humanize"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// afford refuses bytes that do not fit beside what the run holds. It is for what lasts only one step.
func (run *Run) afford(bytes int) error {
	if run.Memory > 0 && run.held+int64(bytes) > run.Memory {
		return run.errMemory()
	}
	return nil
}

// hold counts bytes against the run's memory until it ends.
func (run *Run) hold(bytes int) error {
	err := run.afford(bytes)
	run.held += int64(bytes)
	return err
}

// computed holds the text of a value that an expression gave.
func (run *Run) computed(v *value.Value) error {
	if bytes := v.Bytes(); bytes > 0 {
		return run.hold(bytes)
	}
	return nil
}

// borrow makes a table that lasts until the result is closed.
func (run *Run) borrow(rows, columns int) (value.Table, error) {
	if err := run.hold(rows * value.RowBytes(columns)); err != nil {
		return nil, err
	}
	table, loan := value.BorrowTable(rows, columns)
	run.loans = append(run.loans, loan)
	return table, nil
}

func (run *Run) errMemory() error {
	return sqlerr.New(pgerrcode.OutOfMemory, "the query needs too much memory").
		WithDetail("The server's limit, --query-memory, is %s.", humanize.IBytes(uint64(run.Memory))).
		WithHint("Filter more, or group by less.")
}

// collect is value.Collect within the run's memory.
func (run *Run) collect(rows value.Rows) (value.Table, error) {
	return value.Collect(heldRows{rows, run})
}

type heldRows struct {
	value.Rows
	run *Run
}

func (h heldRows) Next() ([]value.Value, error) {
	row, err := h.Rows.Next()
	if row != nil {
		if err := h.run.hold(value.Table{row}.Bytes()); err != nil {
			return nil, err
		}
	}
	return row, err
}
