package pgcatalog

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// object finds what argument i names. A missing name is an error, and a missing OID is not.
func (c call) object(kind *objectKind, i int) (_ record, ok bool, err error) {
	oid := c.args[i]
	switch {
	case !c.node.Args[i].Type.IsText():
	case kind.namespace != "":
		oid, err = c.resolve(kind, oid.Text())
	default:
		r, ok := c.find(kind, "", oid.Text())
		if !ok {
			err = kind.notFound(oid.Text())
		}
		return r, ok, err
	}
	r, ok := c.catalog(kind.catalog).byOID(loops.OIDOf(oid))
	return r, ok, err
}

var privileges = strings.Fields("select insert update delete truncate references trigger rule usage create connect temporary temp execute")

// hasPrivilege makes a function of a user, perhaps, an object, so many parts of it, and a list of privileges. Every
// user has the one that reading takes, and no other.
func hasPrivilege(kind *objectKind, parts int, granted string) function {
	return func(c call) (value.Value, error) {
		last := len(c.args) - 1
		if _, ok, err := c.object(kind, last-1-parts); !ok {
			return value.Null, err
		}
		has := false
		for written := range strings.SplitSeq(c.args[last].Text(), ",") {
			privilege, mayGrant := strings.CutSuffix(strings.ToLower(strings.TrimSpace(written)), " with grant option")
			if !slices.Contains(privileges, privilege) {
				return value.Null, sqlerr.New(pgerrcode.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(written))
			}
			has = has || privilege == granted && !mayGrant
		}
		return value.OfBool(has), nil
	}
}

// hasRole is pg_has_role. A user is a member of no role but its own.
func (c call) hasRole() (value.Value, error) {
	role, ok, err := c.object(roleKind, len(c.args)-2)
	user, known := c.find(roleKind, "", c.User)
	if ok && len(c.args) == 3 {
		user, known, err = c.object(roleKind, 0)
	}
	return value.OfBool(ok && known && user.get("rolname").Text() == role.get("rolname").Text()), err
}
