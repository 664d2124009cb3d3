package pgcatalog

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/access"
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

// asksAboutRights reports whether e's value follows grants. That of the user's own right to what it can see does not.
func asksAboutRights(e *tree.Expr) bool {
	return e.Kind == tree.Call && (e.Name == "pg_has_role" || e.Name == "has_database_privilege" || strings.HasSuffix(e.Name, "_privilege") && len(e.Args) > 2)
}

// subject gives the name of the user whom a call asks about, which is the first argument if it has one to spare. It is empty
// for an unknown OID, and for someone whose rights the caller may not see.
func (c call) subject(otherArgs int, project string) (string, error) {
	if len(c.args) == otherArgs {
		return c.User, nil
	} else if c.args[0].Text() == everyone {
		return everyone, nil
	}
	role, ok, err := c.object(roleKind, 0)
	if !ok {
		return "", err
	}
	if name := role.get("rolname").Text(); name == c.User || c.holds(c.User, access.Grant, project) {
		return name, nil
	}
	return "", nil
}

// everyone is PostgreSQL's name for all users together.
const everyone = "public"

func (c call) holds(name string, action access.Action, project string) bool {
	user := c.Version.Users[name]
	if user == nil {
		return name == owner
	}
	role, _ := access.RoleOf(c.Version, user, project)
	return role.Includes(action.Needs)
}

// hasPrivilege makes a function of a user, perhaps, an object, so many parts of it, and a list of privileges. Whoever may
// query the project has the one that reading takes, and no other.
func hasPrivilege(kind *objectKind, parts int, granted string) function {
	return func(c call) (value.Value, error) {
		last, project := len(c.args)-1, c.Project.Name
		object, ok, err := c.object(kind, last-1-parts)
		if !ok {
			return value.Null, err
		} else if kind == databaseKind {
			project = object.get(kind.name).Text()
		} else if parts > 0 {
			if ok, err := c.hasColumn(object, c.args[last-1]); !ok {
				return value.Null, err
			}
		}
		user, err := c.subject(2+parts, project)
		if user == "" {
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
		return value.OfBool(has && c.holds(user, access.Query, project)), nil
	}
}

// hasColumn looks for a column of a relation. A missing name is an error, and a missing number is not.
func (c call) hasColumn(relation record, column value.Value) (bool, error) {
	attributes, field := c.catalog("pg_attribute"), "attname"
	if column.Kind() == value.KindInt {
		field = "attnum"
	}
	found := slices.ContainsFunc(attributes.where("attrelid", relation.get("oid")), func(values []value.Value) bool {
		return loops.Key(record{attributes, values}.get(field)) == loops.Key(column)
	})
	if !found && field == "attname" {
		return false, sqlerr.New(pgerrcode.UndefinedColumn, `column "%s" of relation "%s" does not exist`, column.Text(), relation.get("relname").Text())
	}
	return found, nil
}

// hasRole is pg_has_role. A user is a member of its own role and of its groups.
func (c call) hasRole() (value.Value, error) {
	name, err := c.subject(2, c.Project.Name)
	if name == "" {
		return value.Null, err
	}
	role, ok, err := c.object(roleKind, len(c.args)-2)
	user := c.Version.Users[name]
	isRole := func(holder *catalog.User) bool { return holder.Name == role.get("rolname").Text() }
	return value.OfBool(ok && user != nil && slices.ContainsFunc(access.Holders(c.Version, user), isRole)), err
}
