package execute

import (
	"github.com/dustin/go-humanize"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// hold counts bytes against the run's memory.
func (run *Run) hold(bytes int) error {
	if run.held += int64(bytes); run.Memory > 0 && run.held > run.Memory {
		return run.errMemory()
	}
	return nil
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
