package session

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/admin"
)

// manageUsers runs a statement about users and roles, and refuses any other.
func (s *Session) manageUsers(node *pg_query.Node) (command string, err error) {
	var run func() error
	switch stmt := node.GetNode().(type) {
	case *pg_query.Node_CreateRoleStmt:
		command, run = "CREATE ROLE", func() error { return s.createUser(stmt.CreateRoleStmt) }
	case *pg_query.Node_AlterRoleStmt:
		command, run = "ALTER ROLE", func() error { return s.alterUser(stmt.AlterRoleStmt) }
	case *pg_query.Node_AlterRoleSetStmt:
		command, run = "ALTER ROLE", func() error { return s.alterUserSettings(stmt.AlterRoleSetStmt) }
	case *pg_query.Node_DropRoleStmt:
		command, run = "DROP ROLE", func() error { return s.dropUsers(stmt.DropRoleStmt) }
	case *pg_query.Node_GrantRoleStmt:
		command, run = grantCommand(stmt.GrantRoleStmt.IsGrant)+" ROLE", func() error { return s.grantGroups(stmt.GrantRoleStmt) }
	case *pg_query.Node_GrantStmt:
		command, run = grantCommand(stmt.GrantStmt.IsGrant), func() error { return s.grantRoles(stmt.GrantStmt) }
	default:
		return "", refusal(node)
	}
	if s.tx.state >= transactionBlock {
		return "", sqlerr.New(pgerrcode.ActiveSQLTransaction, "%s cannot run inside a transaction block", command).
			WithDetail("It takes effect at once, and ROLLBACK could not undo it.")
	}
	return command, run()
}

func grantCommand(isGrant bool) string {
	if isGrant {
		return "GRANT"
	}
	return "REVOKE"
}

func (s *Session) userName(spec *pg_query.RoleSpec) (string, error) {
	switch spec.GetRoletype() {
	case pg_query.RoleSpecType_ROLESPEC_CSTRING:
		return spec.Rolename, nil
	case pg_query.RoleSpecType_ROLESPEC_PUBLIC, pg_query.RoleSpecType_ROLE_SPEC_TYPE_UNDEFINED:
		return "", sqlerr.Unsupported("PUBLIC and ALL are not supported").WithHint("Name a user or a group.")
	}
	return s.login.Who.Name, nil
}

// eachUser calls do with each name of a list, up to the first error.
func (s *Session) eachUser(specs []*pg_query.Node, do func(name string) error) error {
	for _, spec := range specs {
		name, err := s.userName(spec.GetRoleSpec())
		if err == nil {
			err = do(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readUserOptions gives the change to a user, and the members that a group is given.
func (s *Session) readUserOptions(options []*pg_query.Node) (change admin.UserChange, members []*pg_query.Node, err error) {
	for _, node := range options {
		option := node.GetDefElem()
		on := option.Arg.GetBoolean().GetBoolval()
		switch option.Defname {
		case "password":
			change.Password = new(option.Arg.GetString_().GetSval())
		case "superuser":
			change.Administrator = &on
		case "canlogin":
			change.Locked = new(!on)
		case "rolemembers":
			members = option.Arg.GetList().GetItems()
		case "addroleto":
			err = s.eachUser(option.Arg.GetList().GetItems(), func(name string) error {
				change.Join = append(change.Join, name)
				return nil
			})
		default:
			// NOCREATEDB and its like, and INHERIT, say what holds anyway.
			if option.Arg.GetBoolean() == nil || on != (option.Defname == "inherit") {
				err = sqlerr.Unsupported("the option %s is not supported", strings.ToUpper(option.Defname)).
					WithHint("A user can have PASSWORD, SUPERUSER, NOLOGIN and IN GROUP.")
			}
		}
		if err != nil {
			break
		}
	}
	return change, members, err
}

func (s *Session) createUser(stmt *pg_query.CreateRoleStmt) error {
	change, members, err := s.readUserOptions(stmt.Options)
	if err != nil {
		return err
	}
	// As in PostgreSQL, a role is a user only if it says LOGIN.
	group := stmt.StmtType != pg_query.RoleStmtType_ROLESTMT_USER && (change.Locked == nil || *change.Locked)
	if group {
		change.Locked = nil
	}
	if err := s.caller().CreateUser(admin.NewUser{Name: stmt.Role, Group: group, UserChange: change}); err != nil {
		return err
	}
	return s.changeMembers([]string{stmt.Role}, members, true)
}

func (s *Session) alterUser(stmt *pg_query.AlterRoleStmt) error {
	name, err := s.userName(stmt.Role)
	if err != nil {
		return err
	}
	change, members, err := s.readUserOptions(stmt.Options)
	if err != nil {
		return err
	} else if members != nil {
		return s.changeMembers([]string{name}, members, stmt.Action > 0)
	}
	return s.caller().AlterUser(name, change)
}

func (s *Session) changeMembers(groups []string, members []*pg_query.Node, join bool) error {
	change := admin.UserChange{Leave: groups}
	if join {
		change = admin.UserChange{Join: groups}
	}
	return s.eachUser(members, func(name string) error { return s.caller().AlterUser(name, change) })
}

func (s *Session) alterUserSettings(stmt *pg_query.AlterRoleSetStmt) error {
	name, err := s.userName(stmt.Role)
	if err != nil {
		return err
	} else if stmt.Database != "" {
		return sqlerr.Unsupported("IN DATABASE is not supported").WithHint("A user's settings hold in every project.")
	}
	set := stmt.Setstmt
	var text string
	change := admin.UserChange{Settings: map[string]*string{set.Name: &text}}
	switch set.Kind {
	case pg_query.VariableSetKind_VAR_RESET_ALL:
		change = admin.UserChange{ResetSettings: true}
	case pg_query.VariableSetKind_VAR_RESET, pg_query.VariableSetKind_VAR_SET_DEFAULT:
		change.Settings[set.Name] = nil
	case pg_query.VariableSetKind_VAR_SET_CURRENT:
		text, err = s.setting(set.Name)
	default:
		text, err = s.joinArguments(set)
	}
	if err != nil {
		return err
	}
	return s.caller().AlterUser(name, change)
}

func (s *Session) dropUsers(stmt *pg_query.DropRoleStmt) error {
	return s.eachUser(stmt.Roles, func(name string) error {
		err := s.caller().DropUser(name)
		if stmt.MissingOk && sqlerr.Is(err, pgerrcode.UndefinedObject) {
			s.notice(err.Error() + ", skipping")
			return nil
		}
		return err
	})
}

var errGrantOption = sqlerr.Unsupported("options of GRANT and REVOKE are not supported").WithHint("The role admin on a project may grant roles on it.")

func privilegeNames(privileges []*pg_query.Node) (names []string) {
	for _, privilege := range privileges {
		names = append(names, privilege.GetAccessPriv().PrivName)
	}
	return names
}

func (s *Session) grantGroups(stmt *pg_query.GrantRoleStmt) error {
	if len(stmt.Opt) > 0 {
		return errGrantOption
	}
	return s.changeMembers(privilegeNames(stmt.GrantedRoles), stmt.GranteeRoles, stmt.IsGrant)
}

func (s *Session) grantRoles(stmt *pg_query.GrantStmt) error {
	change, roles := s.caller().Revoke, privilegeNames(stmt.Privileges)
	switch {
	case stmt.Objtype != pg_query.ObjectType_OBJECT_DATABASE:
		return sqlerr.Unsupported("rights are given on a whole project").WithHint("Write GRANT query ON DATABASE project TO user.")
	case stmt.GrantOption:
		return errGrantOption
	case stmt.IsGrant:
		change = s.caller().Grant
	}
	if len(roles) == 0 { // ALL
		for _, role := range slices.Backward(catalog.Roles) {
			roles = append(roles, string(role))
		}
	}
	return s.eachUser(stmt.Grantees, func(name string) error {
		for _, project := range stmt.Objects {
			for _, role := range roles {
				if err := change(nodeText(project), name, catalog.Role(role)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
