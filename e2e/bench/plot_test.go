package bench

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
)

var plotPath = flag.String("plot", "", "an SVG `file` for the Star Schema Benchmark's times")

// plot draws a row of dots for each query, on a logarithmic axis from 0.01 to 10 ms.
func plot(b *testing.B, laps []lap) {
	if *plotPath == "" {
		return
	}
	const left, top, decade, row = 60, 50, 220, 22
	bottom := top + row*len(laps)
	x := func(t time.Duration) float64 { return left + decade*math.Log10(t.Seconds()/10e-6) }
	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="760" height="%d" font-family="sans-serif" font-size="13" fill="#333">`, bottom+36)
	draw(`<rect width="100%%" height="100%%" fill="white"/>`)
	for _, tick := range []time.Duration{10, 30, 100, 300, 1000, 3000, 10000} {
		tick *= time.Microsecond
		draw(`<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%g ms</text>`, x(tick), top, bottom, bottom+20, float64(tick)/1e6)
	}
	names := []string{"Replay (no work)", "Cubist", "PostgreSQL", "DuckDB", "ClickHouse"}
	styles := []string{`fill="none" stroke="#777"`, `fill="#d55e00"`, `fill="#0072b2"`, `fill="#009e73"`, `fill="#cc79a7"`}
	for i, name := range names {
		draw(`<circle cx="%d" cy="22" r="5" %s/><text x="%d" y="26">%s</text>`, left+140*i, styles[i], left+140*i+12, name)
	}
	for i, l := range laps {
		y := top + row*i + row/2
		draw(`<text x="12" y="%d">%s</text><path d="M%d %dh%d" stroke="#f0f0f0"/>`, y+4, l.name, left, y, 3*decade)
		for j, t := range []time.Duration{l.replay, l.cubist, l.postgres, l.duck, l.house} {
			draw(`<circle cx="%.1f" cy="%d" r="5" %s/>`, x(t), y, styles[j])
		}
	}
	draw(`</svg>`)
	harness.Must(b, os.WriteFile(*plotPath, []byte(svg.String()), 0o644))
}
