package session

import (
	"github.com/cubist-db/cubist/server/charset"
	"github.com/cubist-db/cubist/server/setting"
)

func (m *Manager) serverVersion() string { return "15.0 (Cubist " + m.config.Version + ")" }

// Charset is the client's encoding.
func (s *Session) Charset() *charset.Charset { return s.settings.Charset }

// setting gives what SHOW would.
func (s *Session) setting(name string) (string, error) {
	d := setting.Find(name)
	switch {
	case d == nil:
		return s.settings.Custom(name)
	case d.Mode != nil:
		return *d.Mode(&s.tx.modes), nil
	}
	return s.settings.Get(d), nil
}

// set changes a setting: if local, until the transaction ends.
func (s *Session) set(name, text string, local bool) error {
	d := setting.Find(name)
	if d != nil && d.Mode != nil {
		canonical, err := d.Canonical(s.settings, text)
		if err != nil {
			return err
		}
		return s.setMode(d.Mode(&s.tx.modes), canonical)
	}
	next, err := s.settings.With(name, text)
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
			text = next.Get(d)
		}
		if next, err = s.lasting.With(name, text); err != nil {
			return err
		}
		s.lasting = next
	}
	return nil
}

func (s *Session) reset(name string, local bool) error {
	if d := setting.Find(name); d != nil {
		return s.set(name, s.initial.Get(d), local)
	}
	text, _ := s.initial.Custom(name) // one that the session did not start with becomes empty
	return s.set(name, text, local)
}

func (s *Session) resetAll() { s.settings, s.lasting = s.initial, s.initial }

func (s *Session) reportSettings() {
	if s.settings == s.reported {
		return
	}
	for _, d := range setting.All {
		if d.Reported && (s.reported == nil || s.reported.Get(d) != s.settings.Get(d)) {
			s.client.SettingChanged(d.Name, s.settings.Get(d))
		}
	}
	s.reported = s.settings
}
