package landed

import (
	"strings"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

func TestLargeEventsAreMergedIntoSmallRowGroups(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s := New(nil, Options{Dir: t.TempDir(), TempDir: t.TempDir()})
	defer s.Close()
	log := &catalog.Log{Columns: []tree.TableColumn{{Name: "body", Type: value.Text}}}
	publish := func(file *catalog.LandedFile) error {
		log.Files = append(log.Files, file)
		return nil
	}
	rows := value.NewTable(8, 1+ExtraFields)
	for _, row := range rows {
		row[0] = value.OfText(strings.Repeat("x", 1<<20))
	}
	for range 6 {
		must(s.Land(t.Context(), log, rows, catalog.Extent{Events: 8}, publish))
	}
	must(s.Merge(t.Context(), log, log.Files, publish))
	groups, err := s.serial.db.Query(t.Context(), "SELECT row_group_num_rows FROM parquet_metadata("+driver.Quote(s.path(log.Files[6].ID))+") WHERE column_id = 0", value.Int8)
	must(err)
	if len(groups) < 2 {
		t.Errorf("48 MB are in the row groups %v", groups)
	}
}
