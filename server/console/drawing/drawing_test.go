package drawing

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

func TestNumbersAreShort(t *testing.T) {
	for n, want := range map[float64]string{0: "0", 0.25: "0.25", 999: "999", 999.9: "1k", 1130: "1.13k", -2_500_000: "-2.5M", 3e18: "3e+18"} {
		if got := Compact(n); got != want {
			t.Errorf("%v is %s, not %s", n, got, want)
		}
	}
	for seconds, want := range map[float64]string{0.00002: "0.02 ms", 0.0578: "57.8 ms", 0.9999: "1 s", 300: "5 min", 9000: "2.5 h"} {
		if got := Span(seconds); got != want {
			t.Errorf("%v s is %s, not %s", seconds, got, want)
		}
	}
}

func TestAnyValuesStayInsideThePlot(t *testing.T) {
	for _, values := range [][]float64{{0}, {5}, {-5, -1}, {-3, 7}, {math.NaN()}, {1, math.NaN(), 2}, {-9e299, 9e299}, {1e-310}, {1e-9, 3e-9}} {
		var data Data
		for i, v := range values {
			data.Points = append(data.Points, Point{Label: fmt.Sprint(i), At: float64(i), Value: v})
		}
		for _, plot := range []Plot{data.Bar(), data.Line()} {
			for _, mark := range append(plot.Bars, plot.Dots...) {
				if inside := mark.X >= left && mark.X+mark.W <= plotWidth && mark.H >= 0 && mark.Y > top-1 && mark.Y+mark.H < plotHeight-bottom+1; !inside {
					t.Errorf("%v gives %+v", values, mark)
				}
			}
			if len(plot.Levels) < 2 || len(plot.Levels) > 8 {
				t.Errorf("%v gives the levels %v", values, plot.Levels)
			}
		}
	}
}

func TestAMissingValueBreaksALine(t *testing.T) {
	line := Data{Points: []Point{{At: 3, Value: 1}, {At: 1, Value: 1}, {At: 2, Value: math.NaN()}, {At: 4, Value: 2}}}.Line()
	if path := line.Lines[0].Path; strings.Count(path, "M") != 2 || strings.Count(path, "L") != 1 {
		t.Errorf("the path is %s", path)
	}
}

func TestAPieGathersItsSmallShares(t *testing.T) {
	var data Data
	for i := range 20 {
		data.Points = append(data.Points, Point{Label: fmt.Sprint(i), Value: float64(i)})
	}
	slices := data.Pie().Slices
	if last := slices[len(slices)-1]; slices[0].Name != "19" || last.Name != "13 others" || math.Abs(last.Start+last.Share-100) > 1e-9 {
		t.Errorf("the slices are %v", slices)
	}
	if data.Points[0].Value = -1; data.Pie().Slices != nil {
		t.Error("a negative value has a share")
	}
}
