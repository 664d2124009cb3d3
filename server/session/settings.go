package session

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
)

// settings are the values of all settings at one moment. They never change, so a transaction restores them by a pointer.
type settings struct {
	// values are as SHOW gives them, by name. A defined setting that is missing has its boot value.
	values map[string]string

	// The rest follows from values.
	user, application                                       string
	options                                                 planner.Options
	searchPath                                              []string
	charset                                                 *Charset
	modes                                                   transactionModes
	statementTimeout, idleTimeout, idleInTransactionTimeout time.Duration
	hideNotices, hideWarnings                               bool
}

func (m *Manager) serverVersion() string { return "15.0 (Cubist " + m.config.Version + ")" }

func (s *Session) defaultSettings(project *catalog.Project) *settings {
	locale := cmp.Or(project.Schema.Collations[""].Locale, "C")
	return &settings{
		values: map[string]string{
			"TimeZone": project.Settings.TimeZone, "DateStyle": project.Settings.DateStyle, "IntervalStyle": project.Settings.IntervalStyle,
			"extra_float_digits": strconv.Itoa(project.Settings.ExtraFloatDigits), "lc_collate": locale, "lc_ctype": locale,
			"server_version": s.manager.serverVersion(), "session_authorization": s.login.Who.Name,
			"max_connections": strconv.Itoa(s.manager.config.Limits.Sessions),
		},
		user:       s.login.Who.Name,
		options:    planner.Options{Settings: project.Settings},
		searchPath: []string{s.login.Who.Name, "public"},
		charset:    charsets[0],
		modes:      transactionModes{isolation: readCommitted, readOnly: "off", deferrable: "off"},
	}
}

func (c *settings) get(d *definition) string {
	if text, found := c.values[d.name]; found {
		return text
	}
	return d.boot
}

func errUnknownSetting(name string) error {
	return sqlerr.New(pgerrcode.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

// maxSettings bounds those that a client makes up.
const maxSettings = 1000

var customName = regexp.MustCompile(`^[\pL_][\pL\d_$]*(\.[\pL_][\pL\d_$]*)+$`)

// with gives a copy in which one setting differs.
func (c *settings) with(name, text string) (*settings, error) {
	next := *c
	next.values = maps.Clone(c.values)
	d, lower := findDefinition(name), strings.ToLower(name)
	switch {
	case d != nil:
		canonical, err := d.canonical(c, text)
		if err != nil {
			return nil, err
		}
		next.values[d.name] = canonical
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

// setting gives what SHOW would.
func (s *Session) setting(name string) (string, error) {
	d := findDefinition(name)
	switch {
	case d == nil:
		if text, found := s.settings.values[strings.ToLower(name)]; found {
			return text, nil
		}
		return "", errUnknownSetting(name)
	case d.mode != nil:
		return *d.mode(&s.tx.modes), nil
	}
	return s.settings.get(d), nil
}

// set changes a setting: if local, until the transaction ends.
func (s *Session) set(name, text string, local bool) error {
	d := findDefinition(name)
	if d != nil && d.mode != nil {
		canonical, err := d.canonical(s.settings, text)
		if err != nil {
			return err
		}
		return s.setMode(d.mode(&s.tx.modes), canonical)
	}
	next, err := s.settings.with(name, text)
	if err == nil {
		err = s.checkLimits(next, name)
	}
	if err != nil {
		return err
	}
	same := s.settings == s.lasting
	s.settings = next
	switch {
	case local:
	case same:
		s.lasting = next
	default:
		if d != nil {
			text = next.get(d)
		}
		if next, err = s.lasting.with(name, text); err != nil {
			return err
		}
		s.lasting = next
	}
	return nil
}

func (s *Session) reset(name string, local bool) error {
	if d := findDefinition(name); d != nil {
		return s.set(name, s.initial.get(d), local)
	}
	return s.set(name, s.initial.values[strings.ToLower(name)], local)
}

func (s *Session) resetAll() { s.settings, s.lasting = s.initial, s.initial }

func (s *Session) reportSettings() {
	if s.settings == s.reported {
		return
	}
	for _, d := range definitions {
		if d.reported && (s.reported == nil || s.reported.get(d) != s.settings.get(d)) {
			s.client.SettingChanged(d.name, s.settings.get(d))
		}
	}
	s.reported = s.settings
}
