package folder_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/pushdown"
)

func TestFilesOfOneTableMayDiffer(t *testing.T) {
	f := open(t)
	f.parquet("t/1.parquet", "SELECT 1::SMALLINT AS id, 1.5 AS amount")
	f.parquet("t/2.parquet", "SELECT 10.25 AS Amount, 2::BIGINT AS ID, 'new' AS note")
	f.write("t/3.csv", "id;note\n3;late\n")
	f.write("t/README.md", "Exported each night.")
	expect(t, f.dump(), "id bigint, amount numeric(4,2), note text\n1|1.50|∅\n2|10.25|new\n3|∅|late")
	f.parquet("t/4.parquet", "SELECT 'four' AS id")
	expectError(t, f.dump(), "22P04", "t/4.parquet", "column id is text, but bigint")
}

func TestColumnThatNoLongerFitsFailsOnlyItsQueries(t *testing.T) {
	f := open(t)
	f.write("t/1.csv", "id,amount\n1,1.5\n")
	schema := f.schema()
	f.write("t/2.csv", "id,amount\n2,1.25\n")
	expect(t, f.run(f.Source, f.bind(schema, "SELECT sum(id) FROM t")), "3")
	expectError(t, f.run(f.Source, f.bind(schema, "SELECT sum(amount) FROM t")), "42804", "t/2.csv", "apply the project again")
}

func TestPartitions(t *testing.T) {
	f := open(t)
	f.parquet("t/year=2023/month=12/City=S%C3%A3o%2FPaulo/a.parquet", "SELECT 1 AS id")
	f.parquet("t/year=2024/month=01/City=A+B/a[1].parquet", "SELECT 2 AS id")
	f.parquet("t/year=2024/month=__HIVE_DEFAULT_PARTITION__/City=100%/a*.parquet", "SELECT 3 AS id")
	expect(t, f.dump(), "id integer, year integer, month integer, city text\n1|2023|12|São/Paulo\n2|2024|1|A+B\n3|2024|∅|100%")
}

// A file whose rows are garbled shows whether it is read.
func TestPartitionsArePruned(t *testing.T) {
	f := open(t)
	f.parquet("t/year=2023/month=12/day=31/a.parquet", "SELECT range AS id FROM range(1000)")
	f.parquet("t/year=2024/month=1/day=1/a.parquet", "SELECT range AS id FROM range(1000)")
	const garbled = "t/year=2024/month=1/day=2/a.parquet"
	f.parquet(garbled, "SELECT range AS id FROM range(1000)")
	content, err := os.ReadFile(f.path(garbled))
	f.check(err)
	copy(content[4:], make([]byte, 100))
	f.write(garbled, string(content))
	for filter, want := range map[string]string{
		"year = 2023": "499500", "year * 100 + day < 202402": "999000", "make_date(year, month, day) = '2024-01-01'": "499500",
		"to_date(year || '-' || month || '-' || day, 'YYYY-MM-DD') < '2024-01-02' AND id < 2": "2",
	} {
		expect(t, f.ask("SELECT sum(id) FROM t WHERE "+filter), want)
	}
	expect(t, f.ask("SELECT count(*) FROM (SELECT 2023 AS y) s LEFT JOIN t ON year = y AND day > 2 WHERE year IS NULL"), "0")
	expect(t, f.ask("SELECT count(*), sum(id) FROM t WHERE year > 2024"), "0|∅")
	expectError(t, f.ask("SELECT sum(id) FROM t"), "XX001", "a file of t")
}

func TestUnfinishedFilesAreLeftOut(t *testing.T) {
	f := open(t)
	f.parquet("t/1.parquet", "SELECT 1 AS id")
	for _, name := range []string{"t/_temporary/0/2.parquet", "t/.2.parquet", "t/2.parquet.tmp"} {
		f.parquet(name, "SELECT 2 AS id")
	}
	f.write("t/3.parquet", "PAR1 and the first rows")
	expect(t, f.dump(), "id integer\n1")
	f.age("t/3.parquet", time.Hour)
	expectError(t, f.dump(), "22P04", "t/3.parquet", "cut short")
	f.parquet("t/3.parquet", "SELECT 3 AS id")
	expect(t, f.dump(), "id integer\n1\n3")
	f.write("t/3.parquet", "PAR1 and other rows")
	expectError(t, f.dump(), "40001", "t/3.parquet", "being written")
}

func TestReadyMarker(t *testing.T) {
	f := open(t, pushdown.FileTable{Name: "t", ReadyMarker: "_SUCCESS"})
	f.write("t/n=1/a.csv", "id\n1\n")
	f.write("t/n=1/_SUCCESS", "")
	f.write("t/n=2/a.csv", "id\n2\n")
	expect(t, f.dump(), "id bigint, n integer\n1|1")
	f.write("t/n=2/_SUCCESS", "")
	expect(t, f.dump(), "id bigint, n integer\n1|1\n2|2")
}

func TestWhatWouldBeMiscountedIsRefused(t *testing.T) {
	for name, want := range map[string][2]string{
		"t/_delta_log/0.json":         {"0A000", "Delta Lake"},
		"t/.hoodie/hoodie.properties": {"0A000", "Hudi"},
		"t/metadata/v1.metadata.json": {"0A000", "Iceberg"},
		"t/more.xlsx":                 {"22P04", "t/more.xlsx"},
		"t.csv":                       {"42P07", "t.csv"},
	} {
		f := open(t)
		f.parquet("t/1.parquet", "SELECT 1 AS id")
		f.write(name, "id\n2\n")
		expectError(t, f.dump(), want[0], want[1])
	}
}

func TestNothingOutsideTheFolderIsRead(t *testing.T) {
	outside := open(t)
	outside.write("private/t.csv", "secret\nhunter2\n")
	outside.parquet("private/t.parquet", "SELECT 'hunter2' AS secret")
	for link, target := range map[string]string{"t.csv": "private/t.csv", "t/a.parquet": "private/t.parquet", "t": "private"} {
		f := open(t)
		f.check(os.Symlink(outside.path(target), f.path(link)))
		expectError(t, f.dump(), "42501", "leads out")
	}
	for _, path := range []string{outside.path("private/t.csv"), filepath.Join("..", "..", "private")} {
		expectError(t, open(t, pushdown.FileTable{Name: "t", Path: path}).dump(), "22023", "within the source's folder")
	}
}

func TestLinksWithinAndToTheFolder(t *testing.T) {
	f := open(t)
	f.write("_versions/7/a.csv", "id\n7\n")
	f.check(os.Symlink("_versions/7", f.path("t")))
	expect(t, f.dump(), "id bigint\n7")
	link := filepath.Join(t.TempDir(), "link")
	f.check(os.Symlink(f.root, link))
	expect(t, openAt(t, link).dump(), "id bigint\n7")
	expectError(t, openAt(t, link+"-gone").dump(), "08006", "link-gone")
}

func TestChangesAreFound(t *testing.T) {
	f := open(t)
	f.parquet("t/1.parquet", "SELECT 1 AS month FROM range(10)")
	f.write("t/2.csv", "month\n2\n2\n")
	schema := f.schema()
	look := func() (string, map[int64]catalog.Fingerprint) {
		snapshot, err := f.Snapshot(t.Context(), schema.Tables)
		f.check(err)
		defer snapshot.Close()
		states, err := snapshot.Probe(t.Context(), schema.Tables)
		f.check(err)
		sums, err := snapshot.Fingerprints(t.Context(), f.bind(schema, "SELECT month FROM t"))
		f.check(err)
		return states[0].Token, sums
	}
	token, sums := look()
	for _, step := range []struct {
		name    string
		do      func()
		changed int64
	}{
		{"nothing", func() { f.write("other.csv", "a\n1\n") }, 0},
		{"added", func() { f.parquet("t/3.parquet", "SELECT 3 AS month") }, 3},
		{"appended", func() { f.write("t/2.csv", "month\n2\n2\n2\n") }, 2},
		{"replaced, with its size and time kept", func() {
			info, err := os.Stat(f.path("t/2.csv"))
			f.check(err)
			time.Sleep(20 * time.Millisecond) // longer than a tick of the file system's clock
			f.write("t/2.csv", "month\n2\n2\n2\n")
			f.check(os.Chtimes(f.path("t/2.csv"), time.Time{}, info.ModTime()))
		}, 2},
		{"removed", func() { f.check(os.Remove(f.path("t/1.parquet"))) }, 1},
	} {
		step.do()
		newToken, newSums := look()
		for month := int64(1); month <= 3; month++ {
			if (newSums[month] != sums[month]) != (month == step.changed) || (newToken != token) != (step.changed != 0) {
				t.Errorf("%s: month %d went from %v to %v, and the token from %s to %s", step.name, month, sums[month], newSums[month], token, newToken)
			}
		}
		token, sums = newToken, newSums
	}
}

func TestSnapshotHoldsItsFiles(t *testing.T) {
	f := open(t)
	f.parquet("t/1.parquet", "SELECT 1 AS id")
	schema := f.schema()
	snapshot, err := f.Snapshot(t.Context(), schema.Tables)
	f.check(err)
	defer snapshot.Close()
	sum := f.bind(schema, "SELECT sum(id) FROM t")
	f.parquet("t/2.parquet", "SELECT 2 AS id")
	expect(t, f.run(snapshot, sum), "1")
	f.parquet("t/1.parquet", "SELECT 10 AS id")
	expectError(t, f.run(snapshot, sum), "40001", "t/1.parquet")
	expect(t, f.run(f.Source, sum), "12")
}
