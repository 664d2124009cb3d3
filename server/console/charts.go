package console

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cubist-db/cubist/server/console/drawing"
	"github.com/cubist-db/cubist/server/session"
)

const chartedMeasures = 3

// charts has one chart of each kind for each of a result's measures.
type charts struct {
	Lines, Bars []drawing.Plot
	Pies        []drawing.Pie
}

// chartsOf takes a result's last numeric columns as measures, and those before them as labels. Of two labels, the second
// names the series if it has few values.
func chartsOf(answer *session.Answer) (all charts) {
	labels := len(answer.Columns)
	for labels > 1 && isNumeric(answer.Columns[labels-1]) {
		labels--
	}
	for column := labels; column < min(len(answer.Columns), labels+chartedMeasures) && len(answer.Rows) > 0; column++ {
		data := drawing.Data{Title: answer.Columns[column].Name, Points: pointsOf(answer, labels, column)}
		all.Lines, all.Bars, all.Pies = append(all.Lines, data.Line()), append(all.Bars, data.Bar()), append(all.Pies, data.Pie())
	}
	return all
}

func pointsOf(answer *session.Answer, labels, column int) (points []drawing.Point) {
	var series []string
	for _, row := range answer.Rows {
		if name := textOf(row[labels-1]); len(series) <= drawing.Colours && !slices.Contains(series, name) {
			series = append(series, name)
		}
	}
	split := labels == 2 && len(series) <= drawing.Colours
	for _, row := range answer.Rows {
		var parts []string
		for _, cell := range row[:labels] {
			parts = append(parts, textOf(cell))
		}
		point := drawing.Point{Label: strings.Join(parts, " · "), At: math.NaN(), Value: numberOf(textOf(row[column])), Text: textOf(row[column])}
		if split {
			point.Label, point.Series = parts[0], parts[1]
		}
		if split || labels == 1 {
			point.Label, point.At = placeOf(answer.Columns[0], point.Label)
		}
		points = append(points, point)
	}
	return points
}

func textOf(cell *string) string {
	if cell == nil {
		return "NULL"
	}
	return *cell
}

// numberOf gives NaN for what cannot be drawn.
func numberOf(text string) float64 {
	const drawable = 1e300
	if number, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(number) < drawable {
		return number
	}
	return math.NaN()
}

// placeOf puts a number or a time on an axis, and spells a midnight as its day.
func placeOf(column session.Column, text string) (label string, at float64) {
	if isNumeric(column) {
		return text, numberOf(text)
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.DateTime + "Z07", time.DateTime + "Z07:00"} {
		if instant, err := time.Parse(layout, text); err == nil && column.Type.IsInstant() {
			if instant.Format("15:04:05.999999") == "00:00:00" {
				text = instant.Format(time.DateOnly)
			}
			return text, float64(instant.UnixMicro())
		}
	}
	return text, math.NaN()
}
