package drawing

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	plotWidth, plotHeight = 860, 270
	// The margins around a plot's area.
	left, right, top, bottom = 62, 36, 12, 28
	areaWidth                = plotWidth - left - right

	maxBars, maxDotted   = 60, 60
	letterWidth, maxName = 7, 120
)

// Plot is a figure with two axes.
type Plot struct {
	Title, Note    string
	Levels, Labels []Label // along the vertical axis and the horizontal one
	Bars, Dots     []Mark
	Lines, Legend  []Shape
}

// Data is one measure of a result.
type Data struct {
	Title  string
	Points []Point
}

// Point is one row. At is NaN if its label has no place on an axis, and Value if it is no number.
type Point struct {
	Label, Series, Text string
	At, Value           float64
}

func (p Point) name() string {
	return shortened(strings.TrimSuffix(p.Label+" · "+p.Series, " · "), maxName)
}

func (p Point) title() string { return p.name() + ": " + p.Text }

func distinct(points []Point, of func(Point) string) (names []string, index map[string]int) {
	index = map[string]int{}
	for _, point := range points {
		if _, known := index[of(point)]; !known {
			index[of(point)], names = len(names), append(names, of(point))
		}
	}
	return names, index
}

func labelOf(p Point) string  { return p.Label }
func seriesOf(p Point) string { return p.Series }

// frame starts a plot with round levels that take in zero, and gives the height of a value.
func (d Data) frame() (plot Plot, series map[string]int, y func(float64) Px) {
	low, high := 0.0, 0.0
	for _, point := range d.Points {
		if !math.IsNaN(point.Value) {
			low, high = min(low, point.Value), max(high, point.Value)
		}
	}
	if high-low < 1e-300 {
		high = 1
	}
	rough := (high - low) / 5
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*step >= rough {
			step *= factor
			break
		}
	}
	low, high = math.Floor(low/step), math.Ceil(high/step)
	y = func(v float64) Px { return Px(top + (plotHeight-top-bottom)*(high-v/step)/(high-low)) }
	plot.Title = d.Title
	for level := low; level <= high; level++ {
		plot.Levels = append(plot.Levels, Label{Y: y(level * step), Text: Compact(level * step)})
	}
	names, series := distinct(d.Points, seriesOf)
	for i, name := range names {
		if len(names) > 1 {
			plot.Legend = append(plot.Legend, Shape{Class: colour(i), Title: shortened(name, maxName)})
		}
	}
	return plot, series, y
}

// label adds to the horizontal axis, from left to right, what there is room for.
func (p *Plot) label(x Px, text string) {
	text = shortened(text, 19)
	if n := len(p.Labels); n > 0 {
		last := p.Labels[n-1]
		if x-last.X < Px(letterWidth*(len([]rune(last.Text+text))+7)/2) {
			return
		}
	}
	p.Labels = append(p.Labels, Label{X: x, Text: text})
}

// Bar draws the points in their order.
func (d Data) Bar() Plot {
	labels, slot := distinct(d.Points, labelOf)
	d.Points = slices.DeleteFunc(slices.Clone(d.Points), func(p Point) bool { return slot[p.Label] >= maxBars })
	plot, series, y := d.frame()
	if len(labels) > maxBars {
		plot.Note, labels = fmt.Sprintf("the first %d of %d", maxBars, len(labels)), labels[:maxBars]
	}
	room := areaWidth / Px(len(labels))
	width := min(72, room*0.72/Px(len(series)))
	centre := func(i int) Px { return left + room*(Px(i)+0.5) }
	for i, label := range labels {
		// Each bar keeps its label while the start of that can be read.
		if letters := int(room / letterWidth); letters >= 8 {
			plot.Labels = append(plot.Labels, Label{X: centre(i), Text: shortened(label, letters)})
		} else {
			plot.label(centre(i), label)
		}
	}
	for _, point := range d.Points {
		if s := series[point.Series]; !math.IsNaN(point.Value) {
			plot.Bars = append(plot.Bars, Mark{
				X: centre(slot[point.Label]) + width*(Px(s)-Px(len(series))/2), W: width * 0.94, Class: colour(s), Title: point.title(),
				Y: y(max(0, point.Value)), H: y(0) - y(math.Abs(point.Value)),
			})
		}
	}
	return plot
}

// Line draws the points at their places, or if some have none in their order. A missing value breaks the line.
func (d Data) Line() Plot {
	points := slices.Clone(d.Points)
	if _, slot := distinct(points, labelOf); slices.ContainsFunc(points, func(p Point) bool { return math.IsNaN(p.At) }) {
		for i := range points {
			points[i].At = float64(slot[points[i].Label])
		}
	}
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a.At, b.At) })
	plot, series, y := d.frame()
	paths, drawing := make([]strings.Builder, len(series)), make([]bool, len(series))
	from, to := points[0].At, points[len(points)-1].At
	for _, point := range points {
		x, s := Px(left+areaWidth/2), series[point.Series]
		if to > from {
			x = Px(left + 20 + (areaWidth-40)*(point.At-from)/(to-from))
		}
		plot.label(x, point.Label)
		command := map[bool]string{false: "M", true: "L"}[drawing[s]]
		if drawing[s] = !math.IsNaN(point.Value); drawing[s] {
			fmt.Fprintf(&paths[s], "%s%v %v", command, x, y(point.Value))
			dot := Mark{X: x, Y: y(point.Value), R: 3, Class: colour(s), Title: point.title()}
			if len(points) > maxDotted*len(series) {
				dot.Class += " faint"
			}
			plot.Dots = append(plot.Dots, dot)
		}
	}
	for s := range paths {
		plot.Lines = append(plot.Lines, Shape{Path: paths[s].String(), Class: colour(s)})
	}
	return plot
}

// Timing is how long a query took. Its class is its route.
type Timing struct {
	Class   string
	Seconds float64
}

// Latencies draws queries in their order, on a logarithmic scale.
func Latencies(timings []Timing) (plot Plot) {
	power := func(t Timing) float64 { return math.Log10(max(t.Seconds, 1e-5)) }
	low, high := -4.0, -1.0
	for _, t := range timings {
		low, high = min(low, math.Floor(power(t))), max(high, math.Ceil(power(t)))
	}
	y := func(power float64) Px { return Px(top + (plotHeight-top-bottom)*(high-power)/(high-low)) }
	for level := low; level <= high; level++ {
		plot.Levels = append(plot.Levels, Label{Y: y(level), Text: Span(math.Pow(10, level))})
	}
	plot.Title, plot.Labels = "Time of each recent query", []Label{{X: left + 20, Text: "earlier"}, {X: left + areaWidth - 20, Text: "latest"}}
	for i, t := range timings {
		x := left + areaWidth*(Px(i)+0.5)/Px(len(timings))
		plot.Dots = append(plot.Dots, Mark{X: x, Y: y(power(t)), R: 3.5, Class: "route " + t.Class, Title: t.Class + ": " + Span(t.Seconds)})
	}
	return plot
}

// Pie is the shares of a total. Without slices, Note says why.
type Pie struct {
	Title, Note, Total string
	Slices             []Slice
}

// Slice is an arc on a circle whose length is 100.
type Slice struct {
	Class, Name, Text string
	Start, Share      float64
}

// Pie draws the largest points, and the others as one.
func (d Data) Pie() Pie {
	pie, total := Pie{Title: d.Title}, 0.0
	points := slices.DeleteFunc(slices.Clone(d.Points), func(p Point) bool { return math.IsNaN(p.Value) })
	for _, point := range points {
		total += point.Value
	}
	if total <= 0 || slices.ContainsFunc(points, func(p Point) bool { return p.Value < 0 }) {
		pie.Note = "A pie needs values that are not negative, and not all zero."
		return pie
	}
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(b.Value, a.Value) })
	if len(points) > Colours {
		rest := Point{Label: fmt.Sprintf("%d others", len(points)-Colours+1)}
		for _, point := range points[Colours-1:] {
			rest.Value += point.Value
		}
		rest.Text = Compact(rest.Value)
		points = append(points[:Colours-1], rest)
	}
	start := 0.0
	for i, point := range points {
		share := 100 * point.Value / total
		pie.Slices, start = append(pie.Slices, Slice{colour(i), point.name(), point.Text, start, share}), start+share
	}
	pie.Total = Compact(total)
	return pie
}
