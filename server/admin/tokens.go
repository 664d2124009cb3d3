package admin

import (
	"cmp"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
)

const (
	maxTokens                      = 100
	defaultTokenDays, maxTokenDays = 90, 3650
	// A token of a user from outside goes on working after the directory has dropped that user.
	outsiderTokenDays = 7
)

// NewToken asks for an API token.
type NewToken struct {
	Name string `json:"name"`
	Days int    `json:"days,omitzero"`
}

// Token is an API token. Its text is given once, when it is made.
type Token struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created_at"`
	Expires time.Time `json:"expires_at"`
	Text    string    `json:"token,omitzero"`
}

// Tokens lists a user's tokens.
func (s Caller) Tokens(name string) (tokens []Token, err error) {
	if err := s.Check(s.ownOr(name, access.ManageUsers), ""); err != nil {
		return nil, err
	}
	user, err := findUser(s.Catalog.Current(), name)
	if err != nil {
		return nil, err
	}
	for _, kept := range user.Tokens {
		tokens = append(tokens, Token{Name: kept.Name, Created: kept.Created, Expires: kept.Expires})
	}
	return tokens, nil
}

// CreateToken makes a token. Anyone may make their own, though not with a token, which could then outlive itself.
func (s Caller) CreateToken(name string, asked NewToken) (token Token, err error) {
	action := access.ManageUsers
	if !s.Who.UsesToken() {
		action = s.ownOr(name, action)
	}
	err = s.editUser(action, on("create token "+asked.Name, "", name), func(_ *catalog.Edit, user *catalog.User) error {
		days, most := cmp.Or(asked.Days, defaultTokenDays), maxTokenDays
		if user.Method != "" {
			days, most = cmp.Or(asked.Days, outsiderTokenDays), outsiderTokenDays
		}
		user.Tokens = slices.DeleteFunc(user.Tokens, func(t catalog.Token) bool { return time.Now().After(t.Expires) })
		switch {
		case user.Group:
			return sqlerr.New(pgerrcode.WrongObjectType, "%q is a group, which has no tokens", name)
		case days < 1 || days > most:
			return sqlerr.New(pgerrcode.InvalidParameterValue, "a token of %q may last from 1 to %d days", name, most)
		case len(user.Tokens) >= maxTokens:
			return sqlerr.New(pgerrcode.ProgramLimitExceeded, "a user may have at most %d tokens", maxTokens)
		case slices.ContainsFunc(user.Tokens, func(t catalog.Token) bool { return t.Name == asked.Name }):
			return sqlerr.New(pgerrcode.DuplicateObject, "token %q already exists", asked.Name)
		}
		text, kept := access.NewToken(name, asked.Name, time.Duration(days)*24*time.Hour)
		user.Tokens, token = append(user.Tokens, kept), Token{kept.Name, kept.Created, kept.Expires, text}
		return access.CheckName(asked.Name)
	})
	return token, err
}

// RevokeToken ends a token, and the logins that were made with it.
func (s Caller) RevokeToken(name, token string) error {
	return s.editUser(s.ownOr(name, access.ManageUsers), on("revoke token "+token, "", name), func(_ *catalog.Edit, user *catalog.User) error {
		i := slices.IndexFunc(user.Tokens, func(t catalog.Token) bool { return t.Name == token })
		if i < 0 {
			return sqlerr.New(pgerrcode.UndefinedObject, "token %q does not exist", token)
		}
		user.Tokens = slices.Delete(user.Tokens, i, i+1)
		return nil
	})
}
