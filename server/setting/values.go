// Package setting owns the settings of a session: which there are, the values that each takes, and which can limit a user.
package setting

import (
	"cmp"
	"maps"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/charset"
)

// Values are the values of all settings at one moment. They never change, so a transaction restores them by a pointer.
type Values struct {
	// values are as SHOW gives them, by name. A defined setting that is missing has its boot value.
	values map[string]string

	// The rest follows from values.
	user                                                    string
	Application                                             string
	Options                                                 planner.Options
	SearchPath                                              []string
	Charset                                                 *charset.Charset
	Modes                                                   Modes
	StatementTimeout, IdleTimeout, IdleInTransactionTimeout time.Duration
	HideNotices, HideWarnings                               bool
}

// Modes are those of a transaction.
type Modes struct{ Isolation, ReadOnly, Deferrable string }

// Defaults gives those with which a user starts in a project, on a server of some version and limit on sessions.
func Defaults(project *catalog.Project, user, version string, sessions int) *Values {
	locale := cmp.Or(project.Schema.Collations[""].Locale, "C")
	return &Values{
		values: map[string]string{
			"TimeZone": project.Settings.TimeZone, "DateStyle": project.Settings.DateStyle, "IntervalStyle": project.Settings.IntervalStyle,
			"extra_float_digits": strconv.Itoa(project.Settings.ExtraFloatDigits), "lc_collate": locale, "lc_ctype": locale,
			"server_version": version, "session_authorization": user,
			"max_connections": strconv.Itoa(sessions),
		},
		user:       user,
		Options:    planner.Options{Settings: project.Settings},
		SearchPath: []string{user, "public"},
		Charset:    charset.UTF8,
		Modes:      Modes{Isolation: readCommitted, ReadOnly: "off", Deferrable: "off"},
	}
}

// Get gives a defined setting as SHOW does.
func (c *Values) Get(d *Definition) string {
	if text, found := c.values[d.Name]; found {
		return text
	}
	return d.Boot
}

// Custom gives a setting that a client has made up.
func (c *Values) Custom(name string) (string, error) {
	if text, found := c.values[strings.ToLower(name)]; found {
		return text, nil
	}
	return "", errUnknownSetting(name)
}

func errUnknownSetting(name string) error {
	return sqlerr.New(pgerrcode.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

// maxSettings bounds those that a client makes up.
const maxSettings = 1000

var customName = regexp.MustCompile(`^[\pL_][\pL\d_$]*(\.[\pL_][\pL\d_$]*)+$`)

// With gives a copy in which one setting differs.
func (c *Values) With(name, text string) (*Values, error) {
	next := *c
	next.values = maps.Clone(c.values)
	d, lower := Find(name), strings.ToLower(name)
	switch {
	case d != nil:
		canonical, err := d.Canonical(c, text)
		if err != nil {
			return nil, err
		}
		next.values[d.Name] = canonical
		if d.apply != nil {
			d.apply(&next, canonical)
		}
	case !strings.Contains(name, "."):
		return nil, errUnknownSetting(name)
	case strings.HasPrefix(lower, "cubist."):
		return nil, sqlerr.New(pgerrcode.InvalidName, `invalid configuration parameter name "%s"`, name).
			WithDetail(`"cubist" is a reserved prefix.`).WithHint("SHOW ALL lists the settings.")
	case !customName.MatchString(name):
		return nil, sqlerr.New(pgerrcode.InvalidName, `invalid configuration parameter name "%s"`, name)
	default:
		if next.values[lower] = text; len(next.values) > maxSettings {
			return nil, sqlerr.New(pgerrcode.ProgramLimitExceeded, "a session can have at most %d settings", maxSettings)
		}
	}
	return &next, nil
}
