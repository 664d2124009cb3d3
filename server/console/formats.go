package console

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cubist-db/cubist/server/console/drawing"
)

// formats are the functions that templates may call.
var formats = template.FuncMap{
	"path":    url.PathEscape,
	"count":   humanize.Comma,
	"number":  func(n int) string { return humanize.Comma(int64(n)) },
	"compact": func(n int64) string { return drawing.Compact(float64(n)) },
	"bytes":   func(n int64) string { return humanize.IBytes(uint64(max(0, n))) },
	"percent": func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
	"seconds": drawing.Span,
	"millis":  func(ms float64) string { return drawing.Span(ms / 1000) },
	"ago":     ago,
	"instant": func(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05 UTC") },
	"clock":   func(at time.Time) string { return at.UTC().Format("15:04:05.000") },
	"plural":  plural,
	"join":    strings.Join,
	"among":   func(text string, choices ...string) bool { return slices.Contains(choices, text) },
	"list":    func(items ...any) []any { return items },
	"excerpt": func(text string) string { return startOf(text, 240) },
	"icon":    func(name string) string { return icons[name] },
}

func ago(at time.Time) string {
	if time.Since(at).Abs() < 5*time.Second {
		return "just now"
	}
	return humanize.Time(at)
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// startOf cuts a text short at so many bytes.
func startOf(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// icons are paths to be stroked in a box of 20 by 20.
var icons = map[string]string{
	"overview": "M3 3h6v8H3zM12 3h5v4h-5zM12 10h5v7h-5zM3 14h6v3H3z",
	"query":    "M3 4h14v12H3zM6 8l2.5 2L6 12M10.5 12.5H14",
	"cube":     "M10 2.5l6.5 3.75v7.5L10 17.5l-6.5-3.75v-7.5zM3.5 6.25L10 10l6.5-3.75M10 10v7.5",
	"table":    "M3 4h14v12H3zM3 8h14M3 12h14M8 8v8",
	"jobs":     "M2.5 10H6l2-6 4 12 2-6h3.5",
	"advisor":  "M10 2.5l1.9 5.6 5.6 1.9-5.6 1.9-1.9 5.6-1.9-5.6-5.6-1.9 5.6-1.9z",
	"file":     "M5 2.5h6l4 4v11H5zM11 2.5v4h4M7.5 11h5M7.5 14h5",
	"members":  "M10 2.5l6 2v5c0 4-2.5 6.5-6 8-3.5-1.5-6-4-6-8v-5zM7.5 10l2 2 3-4",
	"users":    "M8 9a2.75 2.75 0 100-5.5A2.75 2.75 0 008 9zM2.5 16.5c0-6 11-6 11 0M13 4a2.5 2.5 0 010 4.8M15 12c1.5.7 2.5 2.2 2.5 4.5",
	"account":  "M10 9.5a3 3 0 100-6 3 3 0 000 6zM4 17c0-6 12-6 12 0",
	"projects": "M2.5 4.5h5l2 2h8v9.5h-15z",
	"theme":    "M16.5 12A7 7 0 018 3.5a7 7 0 108.5 8.5z",
	"leave":    "M8 3.5H4v13h4M8.5 10H17M14 6.5l3.2 3.5-3.2 3.5",
	"plus":     "M10 4.5v11M4.5 10h11",
	"close":    "M5.5 5.5l9 9M14.5 5.5l-9 9",
	"up":       "M5.5 12l4.5-4.5 4.5 4.5",
	"check":    "M4.5 10.5l3.5 3.5 7.5-8",
	"run":      "M6 4l10 6-10 6z",
	"download": "M10 3v10M6 9l4 4 4-4M4 16.5h12",
	"alert":    "M10 3l7.5 13.5h-15zM10 8.5V12M10 14.2v.1",
}
