// Package drawing owns the geometry of the console's figures. Templates write it as SVG and the style sheet colours it,
// so that a figure follows the theme and its labels are escaped as any other text is.
package drawing

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// Colours is how many series the style sheet tells apart.
const Colours = 8

// Px is a length in a figure's view box.
type Px float64

func (p Px) String() string { return strconv.FormatFloat(float64(p), 'f', 1, 64) }

// Label is a text at a place.
type Label struct {
	X, Y Px
	Text string
}

// Mark is a box, or a circle of radius R, with the text that explains it.
type Mark struct {
	X, Y, W, H, R Px
	Class, Title  string
}

// Shape is a path, with the text that explains it.
type Shape struct{ Path, Class, Title string }

func colour(series int) string { return "series-" + strconv.Itoa(series%Colours) }

// Compact writes a number in a few characters.
func Compact(n float64) string {
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'g', 3, 64), 64) // it reads what it wrote
	for _, unit := range []struct {
		size   float64
		suffix string
	}{{1e12, "T"}, {1e9, "B"}, {1e6, "M"}, {1e3, "k"}} {
		if size := math.Abs(n); size >= unit.size && size < 1e15 {
			return humanize.FtoaWithDigits(n/unit.size+math.Copysign(1e-6, n), 2) + unit.suffix
		}
	}
	return strconv.FormatFloat(n, 'g', -1, 64)
}

// Span writes some seconds in the unit that suits them.
func Span(seconds float64) string {
	switch {
	case seconds < 0.000995:
		return fmt.Sprintf("%.2g ms", seconds*1000)
	case seconds < 0.9995:
		return Compact(seconds*1000) + " ms"
	case seconds < 120:
		return Compact(math.Round(seconds*10)/10) + " s"
	case seconds < 7200:
		return fmt.Sprintf("%.0f min", seconds/60)
	}
	return fmt.Sprintf("%.1f h", seconds/3600)
}

func shortened(text string, most int) string {
	if letters := []rune(text); len(letters) > most {
		return string(letters[:most-1]) + "…"
	}
	return text
}
