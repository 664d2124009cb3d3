package access

import (
	"regexp"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// A colon would end the name in a Basic login.
var namePattern = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_ .@+'/-]*$`)

const maxNameBytes = 63

// CheckName refuses what cannot name a user, group or token.
func CheckName(name string) error {
	if !namePattern.MatchString(name) || len(name) > maxNameBytes {
		return sqlerr.New(pgerrcode.InvalidName, "%.80q is not a valid name", name).
			WithHint("Use up to %d letters, digits, spaces and any of _ . @ + ' / -", maxNameBytes)
	}
	if name == "public" || name == "none" || strings.HasPrefix(name, "pg_") {
		return sqlerr.New(pgerrcode.ReservedName, "the name %q is reserved", name)
	}
	return nil
}
