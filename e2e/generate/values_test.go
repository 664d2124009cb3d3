package generate

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) oneOf(texts ...string) string { return pick(d, texts) }

func pick[T any](d dice, items []T) T { return items[d.IntN(len(items))] }

// some gives up to count different items.
func some[T any](d dice, items []T, count int) (chosen []T) {
	for _, i := range d.Perm(len(items))[:min(count, len(items))] {
		chosen = append(chosen, items[i])
	}
	return chosen
}

type kind int

const (
	integer kind = iota
	numeric
	float
	text
	boolean
	date
	timestamp
	instant
	interval
	other
)

func (k kind) isNumber() bool { return k <= float }
func (k kind) isTime() bool   { return k == date || k == timestamp || k == instant }

// sqlType makes values. No two are equal unless they are spelled alike, since SQL leaves open which of those a group shows.
// Floats are quarters, so that the order of additions does not matter.
type sqlType struct {
	name  string
	kind  kind
	value func(d dice) string
}

func listed(values ...string) func(dice) string {
	return func(d dice) string { return pick(d, values) }
}

func rarely(usual func(dice) string, odd ...string) func(dice) string {
	return func(d dice) string {
		if d.chance(4) {
			return pick(d, odd)
		}
		return usual(d)
	}
}

func whole(low, high int) func(dice) string {
	return func(d dice) string { return fmt.Sprint(d.between(low, high)) }
}

func quarters(d dice) string { return fmt.Sprint(float64(d.between(-40, 200)) / 4) }

// moment favours the hours around the turn of a year and around clock changes.
func moment(layout string) func(dice) string {
	return func(d dice) string {
		at, _ := time.Parse(time.DateOnly, d.oneOf("2023-10-29", "2023-11-05", "2024-01-01", "2024-03-01", "2024-03-10", "2024-03-31"))
		steps := pick(d, []time.Duration{15 * time.Minute, time.Hour, 24 * time.Hour, 97*time.Hour + 1234567*time.Microsecond})
		return at.Add(time.Duration(d.between(-30, 30)) * steps).Format(layout)
	}
}

var words = listed("", "a", "A", "ab", "Ab", "b", "B c", "é", "e", "Z", "_", "10", "9", "it's", "a%")

var timeTypes = []sqlType{
	{"date", date, moment(time.DateOnly)},
	{"timestamp", timestamp, moment("2006-01-02 15:04:05.999999")},
	{"timestamptz", instant, moment("2006-01-02 15:04:05.999999+00")},
}

var numberTypes = []sqlType{
	{"smallint", integer, whole(0, 5)},
	{"integer", integer, whole(-20, 100)},
	{"integer", integer, rarely(whole(1, 9), "2147483647", "-2147483648")},
	{"bigint", integer, rarely(whole(-5, 1000), "9223372036854775807", "-9223372036854775807", "4294967296")},
	{"numeric(10,2)", numeric, func(d dice) string { return fmt.Sprintf("%d.%02d", d.between(-10, 500), d.IntN(100)) }},
	{"numeric", numeric, rarely(listed("1", "2.5", "0.125", "-3.70", "100", "0.001"), "123456789012345678901234.5", "NaN")},
	{"double precision", float, quarters},
	{"double precision", float, rarely(quarters, "NaN", "Infinity", "-Infinity")},
	{"real", float, quarters},
}

var labelTypes = []sqlType{
	{"text", text, words},
	{`text COLLATE "en-x-icu"`, text, words},
	{"varchar(8)", text, words},
	{"char(4)", text, words},
	{"boolean", boolean, listed("true", "false")},
	{"smallint", integer, whole(1, 4)},
	{"date", date, rarely(moment(time.DateOnly), "1969-12-31", "2400-02-29")},
	{"interval", interval, listed("1 hour", "90 minutes", "3 days", "-1 day", "2 months 1 second")},
	{"uuid", other, func(d dice) string { return fmt.Sprintf("%08x-0000-0000-0000-000000000000", d.IntN(6)<<28) }},
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
