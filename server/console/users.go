package console

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/admin"
)

const listedUsers = 50

func (q *request) usersPage() error {
	users, err := q.Users()
	if err != nil {
		return err
	}
	var view struct {
		Users, Groups []admin.User
		Pages         pager
	}
	view.Groups = slices.DeleteFunc(slices.Clone(users), func(user admin.User) bool { return !user.Group })
	view.Users, view.Pages = paged(q, "users", users, listedUsers)
	return q.show("users", "Users", view)
}

func (q *request) changeUser() (outcome, error) {
	name, password := q.field("name"), q.r.PostFormValue("password")
	action := q.field("do")
	changes := map[string]admin.UserChange{
		"password": {Password: &password},
		"lock":     {Locked: new(true)}, "unlock": {Locked: new(false)},
		"promote": {Administrator: new(true)}, "demote": {Administrator: new(false)},
		"join": {Join: []string{q.field("group")}}, "leave": {Leave: []string{q.field("group")}},
	}
	switch change, alters := changes[action]; {
	case action == "password" && password == "":
		return outcome{}, sqlerr.New(pgerrcode.InvalidParameterValue, "the password is empty")
	case action == "password" && name == q.Who.Name:
		return outcome{Location: "/login", Notice: "Changed your password. Log in again."}, q.AlterUser(name, change)
	case alters:
		return outcome{Notice: "Changed " + name}, q.AlterUser(name, change)
	case action == "create":
		return outcome{Notice: "Created " + name}, q.CreateUser(admin.NewUser{Name: name, UserChange: changes["password"]})
	case action == "create group":
		return outcome{Notice: "Created " + name}, q.CreateUser(admin.NewUser{Name: name, Group: true})
	case action == "drop":
		return outcome{Notice: "Dropped " + name}, q.DropUser(name)
	case action == "revoke token":
		return outcome{Notice: "Revoked the token"}, q.RevokeToken(name, q.field("token"))
	}
	return outcome{}, unknownAction(action)
}

func (q *request) accountPage() error { return q.showAccount(admin.Token{}) }

func (q *request) showAccount(made admin.Token) (err error) {
	view := struct {
		admin.User
		Tokens []admin.Token
		Made   admin.Token
	}{Made: made}
	if view.User, err = q.User(q.Who.Name); err != nil {
		return err
	}
	if view.Tokens, err = q.Tokens(q.Who.Name); err != nil {
		return err
	}
	return q.show("account", "Account", view)
}

func (q *request) createToken() error {
	days, _ := strconv.Atoi(q.field("days")) // without a number, the default
	token, err := q.CreateToken(q.Who.Name, admin.NewToken{Name: strings.TrimSpace(q.field("token")), Days: days})
	if err != nil {
		return err
	}
	return q.showAccount(token)
}

func (q *request) membersPage() error {
	members, err := q.Members(q.project())
	if err != nil {
		return err
	}
	users, _ := q.Users() // only a server administrator is offered names
	return q.show("members", "Roles", struct {
		Members []admin.Member
		Users   []admin.User
		Roles   []catalog.Role
	}{members, users, catalog.Roles})
}

// setRole leaves a member with just one role, or with none.
func (q *request) setRole() (outcome, error) {
	name, role := q.field("name"), catalog.Role(q.field("role"))
	if role != "" {
		if err := q.Grant(q.project(), name, role); err != nil {
			return outcome{}, err
		}
	}
	done := outcome{Notice: "Changed the role of " + name}
	if above := slices.Index(catalog.Roles, role) + 1; above < len(catalog.Roles) {
		return done, q.Revoke(q.project(), name, catalog.Roles[above])
	}
	return done, nil
}
