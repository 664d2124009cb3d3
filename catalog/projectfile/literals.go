package projectfile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// literal is a value that is written as one YAML scalar.
type literal interface {
	setPlace(Place)
	parse(text string) error
}

func (t *Text) parse(text string) error {
	t.Value = text
	return nil
}

// Bool is true or false.
type Bool struct {
	Place
	Value bool
}

func (b *Bool) parse(text string) error {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		b.Value = true
	case "false", "no", "off":
	default:
		return fmt.Errorf("%q is neither true nor false", text)
	}
	return nil
}

// Count is a whole number from 1, or 0 if it was left out.
type Count struct {
	Place
	Value int
}

const maxCount = 10_000

func (c *Count) parse(text string) (err error) {
	if c.Value, err = strconv.Atoi(text); err != nil || c.Value < 1 || c.Value > maxCount {
		return fmt.Errorf("%q is not a whole number from 1 to %d", text, maxCount)
	}
	return nil
}

// Duration is a length of time such as 30s or 7d.
type Duration struct {
	Place
	Value time.Duration
}

var durationUnits = map[string]time.Duration{
	"ms": time.Millisecond,
	"s":  time.Second, "sec": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour, "days": 24 * time.Hour,
	"w": 7 * 24 * time.Hour, "week": 7 * 24 * time.Hour, "weeks": 7 * 24 * time.Hour,
}

func (d *Duration) parse(text string) error {
	if strings.HasSuffix(text, "M") {
		return fmt.Errorf("%q could mean minutes or months: write min for minutes, and months in days (d)", text)
	}
	nanoseconds, ok := quantity(text, durationUnits)
	if !ok && text != "0" {
		return fmt.Errorf("%q is not a duration: write a number and one of ms, s, m, h, d or w, such as 30s or 7d", text)
	}
	d.Value = time.Duration(nanoseconds)
	return nil
}

// Size is a number of bytes such as 2GB, or 0 if it was left out.
type Size struct {
	Place
	Value int64
}

var sizeUnits = map[string]int64{
	"b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "tb": 1 << 40,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// ParseSize reads a positive size such as 512MB. As in PostgreSQL, the units are powers of 1024.
func ParseSize(text string) (int64, error) {
	bytes, ok := quantity(text, sizeUnits)
	if !ok || bytes < 1 {
		return 0, fmt.Errorf("%q is not a size: write a number and one of kB, MB, GB or TB, such as 2GB", text)
	}
	return int64(bytes), nil
}

func (s *Size) parse(text string) (err error) {
	s.Value, err = ParseSize(text)
	return err
}

// Percent is a share such as 10%, as a fraction above 0 and up to 1, or 0 if it was left out.
type Percent struct {
	Place
	Value float64
}

func (p *Percent) parse(text string) error {
	number, marked := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if p.Value = percent / 100; !marked || err != nil || !(percent > 0 && percent <= 100) {
		return fmt.Errorf("%q is not a percentage above 0 and up to 100, such as 10%%", text)
	}
	return nil
}

// Budget is a factor such as 3x, a size, or with neither, unlimited.
type Budget struct {
	Place
	Factor float64
	Bytes  int64
}

func (b *Budget) parse(text string) (err error) {
	if strings.EqualFold(text, "unlimited") {
		return nil
	}
	if factor, ok := quantity(text, map[string]int64{"x": 1}); ok && factor >= 1 {
		b.Factor = factor
	} else if b.Bytes, err = ParseSize(text); err != nil {
		return fmt.Errorf("%q is not a budget: write a factor from 1x, such as 3x, a size such as 2GB, or unlimited", text)
	}
	return nil
}

var quantityPattern = regexp.MustCompile(`^(\d+(?:\.\d+)?) *([a-z]+)$`)

// quantity reads a number with one of the units. The product fits an int64.
func quantity[U ~int64](text string, units map[string]U) (float64, bool) {
	match := quantityPattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, false
	}
	number, err := strconv.ParseFloat(match[1], 64)
	unit, known := units[match[2]]
	product := number * float64(unit)
	return product, err == nil && known && product < math.MaxInt64
}
