// Package suggest owns the guess at which name a user meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxLength keeps the comparison, which is quadratic, to what can be a name.
const maxLength = 256

// Nearest gives the candidate that is closest to name, whatever the letter case, if it is close enough to be a slip.
func Nearest(name string, candidates []string) (nearest string, ok bool) {
	if len(name) > maxLength {
		return "", false
	}
	least := max(2, len(name)/3) + 1
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < least && distance < len(name) {
			nearest, least, ok = candidate, distance, true
		}
	}
	return nearest, ok
}
