package value

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	_ "time/tzdata" // for machines that have no zone files

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

type namedZone struct {
	name string
	zone *time.Location
}

var (
	knownZones, _ = lru.New[string, *namedZone](1024)
	// lastZone spares each row of a result the cache's lock.
	lastZone atomic.Pointer[namedZone]
)

// Location is the session's time zone.
func (s *Settings) Location() (*time.Location, error) {
	if s.TimeZone == "UTC" || s.TimeZone == "" {
		return time.UTC, nil
	}
	if last := lastZone.Load(); last != nil && last.name == s.TimeZone {
		return last.zone, nil
	}
	known, ok := knownZones.Get(s.TimeZone)
	if !ok {
		zone, _, err := findZone(s.TimeZone)
		if err != nil {
			return nil, err
		}
		known = &namedZone{name: strings.Clone(s.TimeZone), zone: zone}
		knownZones.Add(known.name, known)
	}
	lastZone.Store(known)
	return known.zone, nil
}

// CanonicalZone checks a value for TimeZone and spells it as SHOW does. It takes an IANA name in any letter case, a
// fixed POSIX zone such as GMT+01:00 (which is west of Greenwich), or a number of hours east.
func CanonicalZone(name string) (string, error) {
	_, canonical, err := findZone(name)
	return canonical, err
}

var (
	posixZone = regexp.MustCompile(`^(?:<([^>]*)>|([A-Z]*))([+-]?)(\d{1,3})(?::([0-5]?\d))?$`)
	ianaZone  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_+/-]{0,63}$`)
	zoneWord  = regexp.MustCompile(`[a-z]+`)
)

func findZone(name string) (zone *time.Location, canonical string, err error) {
	if hours, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(hours) < 168 {
		name = posixName(int64(hours * 3600))
	}
	if ianaZone.MatchString(name) && !strings.HasPrefix(strings.ToLower(name), "local") {
		for _, spelling := range []string{zoneWord.ReplaceAllStringFunc(strings.ToLower(name), spellZoneWord), strings.ToUpper(name)} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				return zone, spelling, nil
			}
		}
	}
	canonical = strings.ToUpper(name)
	parts := posixZone.FindStringSubmatch(canonical)
	if parts == nil || digitsValue(parts[4]) >= 168 {
		return nil, "", sqlerr.New(pgerrcode.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, name)
	}
	west := int(digitsValue(parts[4])*3600 + digitsValue(parts[5])*60)
	if parts[3] == "-" {
		west = -west
	}
	return time.FixedZone(parts[1]+parts[2], -west), canonical, nil
}

func posixName(secondsEast int64) string {
	east := string(appendOffset(nil, secondsEast))
	if secondsEast < 0 {
		return fmt.Sprintf("<%s>+%s", east, east[1:])
	}
	return fmt.Sprintf("<%s>-%s", east, east[1:])
}

// irregularZoneWords are the words of IANA names that do not simply start with a capital.
var irregularZoneWords = strings.Fields(`ACT au BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland es
	GB GMT IN LHI McMurdo NSW of UCT US UTC`)

func spellZoneWord(word string) string {
	for _, irregular := range irregularZoneWords {
		if strings.EqualFold(word, irregular) {
			return irregular
		}
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
