package setting

import (
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// exceeds has, for each setting that can protect a source, whether a value allows more than a limit does.
var exceeds = map[string]func(text, limit string) bool{
	"cubist.pushdown": func(text, limit string) bool { return text == "on" && limit == "off" },
	"cubist.cubes":    func(text, limit string) bool { return text == "off" && limit == "on" },
	// A fresher answer costs the source more.
	"cubist.max_staleness": func(text, limit string) bool {
		return text != "off" && (limit == "off" || durationOf(text) < durationOf(limit))
	},
	"statement_timeout":                   outlasts,
	"idle_session_timeout":                outlasts,
	"idle_in_transaction_session_timeout": outlasts,
}

func outlasts(text, limit string) bool {
	return durationOf(limit) > 0 && (durationOf(text) == 0 || durationOf(text) > durationOf(limit))
}

// IsLimit reports whether a user's own value of a setting binds that user.
func IsLimit(name string) bool { return exceeds[name] != nil }

// Exceeds reports whether c allows more than a limit does.
func (c *Values) Exceeds(name, limit string) bool { return exceeds[name](c.Get(Find(name)), limit) }

// ForUser spells a setting that is to be kept for a user as SHOW does, or refuses it. A nil text checks only the name.
func ForUser(name string, text *string) (canonicalName, canonicalText string, err error) {
	d := Find(name)
	if d == nil {
		return "", "", errUnknownSetting(name)
	} else if d.Mode != nil || d.Name == "role" || d.Name == "session_authorization" {
		return "", "", sqlerr.New(pgerrcode.CantChangeRuntimeParam, `parameter "%s" cannot be set for a user`, d.Name)
	} else if text != nil {
		canonicalText, err = d.Canonical(&Values{values: map[string]string{d.Name: d.Boot}}, *text)
	}
	return d.Name, canonicalText, err
}
