package builder

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func dailyCube(t *testing.T) (cube *catalog.Cube, dayAt func(n int) int64) {
	partition, err := catalog.NewPartition(tree.NewColumn(1, 0, value.Timestamptz), nil, "", value.DefaultSettings("Europe/Berlin"))
	if err != nil {
		t.Fatal(err)
	}
	first, _ := partition.ParsePoint("2019-03-27") // the clocks change within the first week
	return &catalog.Cube{Model: &catalog.Model{Partition: partition}, Start: catalog.NoStart}, func(n int) int64 { return partition.Midnight(first, n) }
}

// addDay appends a day's segment, applies retention and auto-merge, and gives the lengths of the segments.
func addDay(cube *catalog.Cube, from, to int64) (days []int) {
	cube.Segments = append(cube.Segments, &catalog.Segment{Range: catalog.Range{From: from, To: to}})
	cube.Segments = cube.Segments[len(expired(cube)):]
	for group := autoMerge(cube); group != nil; group = autoMerge(cube) {
		i := slices.Index(cube.Segments, group[0])
		cube.Segments = slices.Replace(cube.Segments, i, i+len(group), &catalog.Segment{Range: spanOf(group)})
	}
	for _, segment := range cube.Segments {
		days = append(days, int(cube.Model.Partition.Days(segment.Range)))
	}
	return days
}

func TestDailyBuilds(t *testing.T) {
	weekly := []time.Duration{7 * day, 28 * day}
	for name, c := range map[string]struct {
		lengths             []time.Duration
		volatile, retention time.Duration
		days                int
		want                []int
	}{
		"six days stay":       {weekly, 0, 0, 6, []int{1, 1, 1, 1, 1, 1}},
		"seven make a week":   {weekly, 0, 0, 7, []int{7}},
		"then a month":        {weekly, 0, 0, 36, []int{28, 7, 1}},
		"volatile days wait":  {weekly, 2 * day, 0, 8, []int{1, 1, 1, 1, 1, 1, 1, 1}},
		"until day nine":      {weekly, 2 * day, 0, 9, []int{7, 1, 1}},
		"segments go whole":   {weekly, 0, 8 * day, 14, []int{7, 7}},
		"when all is too old": {weekly, 0, 8 * day, 15, []int{7, 1}},
		"merging is off":      {[]time.Duration{}, 0, 3 * day, 30, []int{1, 1, 1}},
		"five years":          {nil, 0, 0, 1826, []int{364, 364, 364, 364, 364, 1, 1, 1, 1, 1, 1}},
	} {
		cube, dayAt := dailyCube(t)
		cube.AutoMerge, cube.Volatile, cube.Retention = c.lengths, c.volatile, c.retention
		var got []int
		for n := range c.days {
			got = addDay(cube, dayAt(n), dayAt(n+1))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: segments of %v days, want %v", name, got, c.want)
		}
	}
}

func TestCut(t *testing.T) {
	cube, dayAt := dailyCube(t)
	open := func(from int64) catalog.Range { return catalog.Range{From: from, To: catalog.NoEnd} }
	days := func(from, to int) catalog.Range { return catalog.Range{From: dayAt(from), To: dayAt(to)} }
	for name, c := range map[string]struct {
		r, data catalog.Range
		maxDays int
		want    string // where the parts start, newest first
	}{
		"no rows":         {catalog.AllTime, catalog.Range{}, 1e6, "-infinity"},
		"one day":         {catalog.AllTime, days(0, 1), 1e6, "2019-03-27 -infinity"},
		"two years":       {catalog.AllTime, days(0, 731), 1e6, "2021-03-26 2021-03-19 2021-02-19 2020-02-21 -infinity"},
		"the same day":    {open(dayAt(9)), days(9, 10), 1e6, "2019-04-05"},
		"the next day":    {open(dayAt(9)), days(9, 11), 1e6, "2019-04-06 2019-04-05"},
		"a closed range":  {days(0, 731), days(0, 731), 1e6, "2019-03-27"},
		"in smaller bits": {days(0, 10), days(0, 10), 4, "2019-04-02 2019-03-29 2019-03-27"},
	} {
		var starts []string
		end := c.r.To
		for _, part := range cut(cube, c.r, c.data, c.maxDays) {
			if part.To != end || part.IsEmpty() {
				t.Errorf("%s: %v is empty or does not adjoin", name, part)
			}
			starts, end = append(starts, cube.Model.Partition.FormatPoint(part.From)), part.From
		}
		if got := strings.Join(starts, " "); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
