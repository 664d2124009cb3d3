package bench

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var scale = flag.Float64("scale", 0.1, "the scale factor of the data")

func TestMain(m *testing.M) {
	if url := os.Getenv(replayVariable); url != "" {
		serveReplay(url)
	}
	pgtest.Main(m)
}

// dataset gives a folder with the tables that a DuckDB script makes, as Parquet files. It is kept in the user's cache.
func dataset(b *testing.B, name, script string, tables ...string) string {
	return datasetAt(b, *scale, name, script, tables...)
}

func datasetAt(b *testing.B, scale float64, name, script string, tables ...string) string {
	cache, err := os.UserCacheDir()
	harness.Must(b, err)
	script = fmt.Sprintf("SET VARIABLE sf = %g;\n%s", scale, script)
	dir := filepath.Join(cache, "cubist-bench", fmt.Sprintf("%s-%g-%x", name, scale, xxh3.HashString(script)))
	if _, err := os.Stat(dir); err != nil {
		generate(b, dir, script, tables)
	}
	// Whichever engine went first would otherwise wait for the disk.
	for _, table := range tables {
		file, err := os.Open(filepath.Join(dir, table+".parquet"))
		harness.Must(b, err)
		_, err = io.Copy(io.Discard, file)
		harness.Must(b, errors.Join(err, file.Close()))
	}
	return dir
}

func generate(b *testing.B, dir, script string, tables []string) {
	progress("generating %s", dir)
	partial := dir + ".partial"
	harness.Must(b, os.MkdirAll(partial, 0o755))
	duck := harness.OpenDuckDB(b, "")
	defer duck.Close()
	duck.Do(script)
	duck.ToParquet(partial, tables...)
	harness.Must(b, os.Rename(partial, dir))
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// repeat gives the median time of warm runs: 500 of them, or as many as fit in half a second, but at least 5.
func repeat(run func()) time.Duration {
	for i, start := 0, time.Now(); i < 20 && time.Since(start) < 100*time.Millisecond; i++ {
		run()
	}
	var times []time.Duration
	for start := time.Now(); len(times) < 5 || len(times) < 500 && time.Since(start) < 500*time.Millisecond; {
		times = append(times, timed(run))
	}
	return median(times)
}

// inTurns gives the median time of each of some runs. They take turns, since the cost of waking a core drifts by more than a
// hit takes.
func inTurns(runs ...func()) []time.Duration {
	const turns, turn = 10, 40 * time.Millisecond
	samples, medians := make([][]time.Duration, len(runs)), make([]time.Duration, len(runs))
	for range turns {
		for i, run := range runs {
			run()
			for start := time.Now(); time.Since(start) < turn; {
				samples[i] = append(samples[i], timed(run))
			}
		}
	}
	for i := range medians {
		medians[i] = median(samples[i])
	}
	return medians
}

func geometricMean(times []time.Duration) time.Duration {
	var logs float64
	for _, t := range times {
		logs += math.Log(float64(t))
	}
	return time.Duration(math.Exp(logs / float64(len(times))))
}

func milliseconds(t time.Duration) string { return fmt.Sprintf("%.3f", t.Seconds()*1000) }
func seconds(t time.Duration) string      { return fmt.Sprintf("%.1f", t.Seconds()) }

func ratio[T ~int64 | float64](peer, own T) string {
	return fmt.Sprintf("%.1fx", float64(peer)/float64(own))
}

func gibibytes(bytes int64) string {
	if bytes == 0 {
		return "unknown"
	}
	return fmt.Sprintf("%.2f", float64(bytes)/(1<<30))
}

func mebibytes(bytes int64) string { return fmt.Sprintf("%.0f", float64(bytes)/(1<<20)) }

// printTable prints a Markdown table whose first row is its header.
func printTable(title string, rows [][]string) {
	fmt.Printf("\n### %s\n\n", title)
	for i, row := range rows {
		fmt.Printf("| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Printf("|---|%s\n", strings.Repeat("---:|", len(row)-1))
		}
	}
	fmt.Println()
}
