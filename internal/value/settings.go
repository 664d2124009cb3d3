package value

// Settings are the session settings that change what an expression means or how a value is written. Each is in the
// canonical spelling that SHOW gives, so that equal settings compare equal.
type Settings struct {
	TimeZone         string
	DateStyle        string
	IntervalStyle    string
	ExtraFloatDigits int
}

// DefaultSettings are PostgreSQL's defaults, in the given time zone.
func DefaultSettings(timeZone string) Settings {
	return Settings{TimeZone: timeZone, DateStyle: "ISO, MDY", IntervalStyle: "postgres", ExtraFloatDigits: 1}
}
