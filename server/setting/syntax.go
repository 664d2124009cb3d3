package setting

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/charset"
)

// Syntax says which values a setting takes.
type Syntax struct {
	Kind, Unit string // as pg_settings has them
	Choices    []string
	hint       string
	// read gives a value's canonical spelling. It is nil for a setting that cannot be changed.
	read func(name, text string, current *Values) (string, error)
}

// errInvalid is what read gives when it has nothing more exact to say.
var errInvalid = errors.New("invalid value")

// Fixed reports whether the setting cannot be changed.
func (s Syntax) Fixed() bool { return s.read == nil }

// Bare gives a canonical value as a number of the syntax's unit, if it has one.
func (s Syntax) Bare(canonical string) string {
	if s.Unit == "" {
		return canonical
	}
	return strconv.FormatInt(durationOf(canonical).Milliseconds(), 10)
}

func preset(kind string) Syntax { return Syntax{Kind: kind} }

var anyText = Syntax{Kind: "string", read: func(_, text string, _ *Values) (string, error) { return text, nil }}

var boolean = Syntax{Kind: "bool", read: func(name, text string, _ *Values) (string, error) {
	text = strings.ToLower(text)
	starts := func(word string) bool { return text != "" && strings.HasPrefix(word, text) }
	switch {
	case starts("true") || starts("yes") || text == "on" || text == "1":
		return "on", nil
	case starts("false") || starts("no") || text == "off" || text == "of" || text == "0":
		return "off", nil
	}
	return "", sqlerr.New(pgerrcode.InvalidParameterValue, `parameter "%s" requires a Boolean value`, name)
}}

func oneOf(choices ...string) Syntax {
	return Syntax{Kind: "enum", Choices: choices, hint: "Available values: " + strings.Join(choices, ", ") + ".",
		read: func(_, text string, _ *Values) (string, error) {
			if text = strings.ToLower(text); slices.Contains(choices, text) {
				return text, nil
			}
			return "", errInvalid
		}}
}

// restrict refuses some of the values that PostgreSQL takes.
func restrict(s Syntax, allowed func(canonical string) bool, hint string) Syntax {
	read := s.read
	s.read = func(name, text string, current *Values) (string, error) {
		canonical, err := read(name, text, current)
		if err == nil && !allowed(canonical) {
			return "", sqlerr.Unsupported(`"%s" is not supported for parameter "%s"`, canonical, name).WithHint("%s", hint)
		}
		return canonical, err
	}
	return s
}

func only(allowed string, s Syntax) Syntax {
	return restrict(s, func(canonical string) bool { return canonical == allowed }, "It is always "+allowed+".")
}

var isolation = restrict(oneOf("serializable", RepeatableRead, readCommitted, "read uncommitted"),
	func(level string) bool { return level != "serializable" }, "REPEATABLE READ gives a transaction one snapshot of the source.")

func ownUser(or string) Syntax {
	return Syntax{Kind: "string", read: func(_, text string, current *Values) (string, error) {
		if text != current.user && (or == "" || text != or) {
			return "", sqlerr.New(pgerrcode.InsufficientPrivilege, `permission denied to set role "%s"`, text)
		}
		return text, nil
	}}
}

func checkRange(name, unit string, n, least, most float64) error {
	if n < least || n > most {
		return sqlerr.New(pgerrcode.InvalidParameterValue, `%.0f%s is outside the valid range for parameter "%s" (%.0f .. %.0f)`, n, unit, name, least, most)
	}
	return nil
}

func integer(least, most float64) Syntax {
	return Syntax{Kind: "integer", read: func(name, text string, _ *Values) (string, error) {
		n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(n) {
			return "", errInvalid
		}
		n = math.RoundToEven(n)
		return strconv.Itoa(int(n)), checkRange(name, "", n, least, most)
	}}
}

// timeUnits are largest first, in milliseconds.
var timeUnits = []struct {
	name string
	size float64
}{{"d", 86_400_000}, {"h", 3_600_000}, {"min", 60_000}, {"s", 1000}, {"ms", 1}, {"us", 0.001}, {"", 1}}

func milliseconds(text string) (n float64, ok bool) {
	for _, unit := range timeUnits {
		if number, found := strings.CutSuffix(strings.TrimSpace(text), unit.name); found {
			if n, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil && !math.IsNaN(n) {
				return math.RoundToEven(n * unit.size), true
			}
		}
	}
	return 0, false
}

func durationOf(canonical string) time.Duration {
	n, _ := milliseconds(canonical)
	return time.Duration(n) * time.Millisecond
}

var timeout = Syntax{Kind: "integer", Unit: "ms", hint: `Valid units for this parameter are "us", "ms", "s", "min", "h", and "d".`,
	read: func(name, text string, _ *Values) (string, error) {
		n, ok := milliseconds(text)
		if !ok {
			return "", errInvalid
		}
		if err := checkRange(name, " ms", n, 0, math.MaxInt32); err != nil || n == 0 {
			return "0", err
		}
		unit := timeUnits[0]
		for i := 1; math.Mod(n, unit.size) != 0; i++ {
			unit = timeUnits[i]
		}
		return fmt.Sprintf("%.0f%s", n/unit.size, unit.name), nil
	}}

// staleness also takes a duration as a project file spells it.
var staleness = Syntax{Kind: "string", hint: `Give a time such as '0', '30s' or '5min', or 'off'.`,
	read: func(name, text string, current *Values) (string, error) {
		if strings.EqualFold(text, "off") {
			return "off", nil
		}
		if duration, err := time.ParseDuration(text); err == nil {
			text = strconv.FormatInt(duration.Milliseconds(), 10)
		}
		return timeout.read(name, text, current)
	}}

var applicationName = Syntax{Kind: "string", read: func(_, text string, _ *Values) (string, error) {
	name := []byte(text[:min(len(text), 63)])
	for i, b := range name {
		if b < ' ' || b > '~' {
			name[i] = '?'
		}
	}
	return string(name), nil
}}

var encoding = Syntax{Kind: "string", hint: "Cubist speaks UTF8, LATIN1, LATIN2, LATIN9, KOI8R, WIN866 and WIN1250 to WIN1257.",
	read: func(_, text string, _ *Values) (string, error) {
		if found := charset.Find(text); found != nil {
			return found.Name(), nil
		}
		return "", errInvalid
	}}

var timeZone = Syntax{Kind: "string", read: func(_, text string, _ *Values) (string, error) {
	canonical, err := value.CanonicalZone(text)
	if err != nil {
		return "", errInvalid
	}
	return canonical, nil
}}

var (
	dateFormats = map[string]string{"iso": "ISO", "sql": "SQL", "postgres": "Postgres", "german": "German"}
	dateOrders  = map[string]string{"ymd": "YMD", "dmy": "DMY", "euro": "DMY", "european": "DMY", "mdy": "MDY", "us": "MDY", "noneuro": "MDY", "noneuropean": "MDY"}
)

// dateStyle keeps whichever of format and order is not given.
var dateStyle = Syntax{Kind: "string", read: func(name, text string, current *Values) (string, error) {
	words, ok := splitIdentifiers(text)
	var format, order string
	for _, word := range words {
		word = strings.ToLower(word)
		part, given := &format, dateFormats[word]
		if given == "" {
			part, given = &order, dateOrders[word]
		}
		ok = ok && given != "" && (*part == "" || *part == given)
		*part = given
	}
	if !ok {
		return "", errInvalid
	}
	if format == "German" {
		order = cmp.Or(order, "DMY")
	}
	oldFormat, oldOrder, _ := strings.Cut(current.values[name], ", ")
	return cmp.Or(format, oldFormat) + ", " + cmp.Or(order, oldOrder), nil
}}

var schemaList = Syntax{Kind: "string", read: func(_, text string, _ *Values) (string, error) {
	if _, ok := splitIdentifiers(text); !ok {
		return "", errInvalid
	}
	return text, nil
}}

var listItem = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")*)"|([^\s,"][^\s,]*))\s*(,|$)`)

// splitIdentifiers reads a list of names, each quoted or else folded to lower case.
func splitIdentifiers(list string) (names []string, ok bool) {
	for more := strings.TrimSpace(list) != ""; more; {
		match := listItem.FindStringSubmatch(list)
		if match == nil {
			return nil, false
		}
		names = append(names, strings.ReplaceAll(match[1], `""`, `"`)+strings.ToLower(match[2]))
		list, more = list[len(match[0]):], match[3] == ","
	}
	return names, true
}
