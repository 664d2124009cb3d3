package main

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/rest"
)

func usersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "users", Short: "List the users and groups, with their roles", Args: arguments(0, 0),
		Long: "List the users and groups. Change them in SQL: CREATE USER, ALTER USER, DROP USER, GRANT and REVOKE.",
	}
	return withClient(cmd, func(c *client, _ []string) error {
		users, err := rest.List[admin.User](c.ctx, c.api, "/users")
		if err != nil {
			return err
		}
		rows := [][]any{{"NAME", "LOGIN", "GROUPS", "ROLES"}}
		for _, user := range users {
			rows = append(rows, []any{user.Name, loginOf(user), cmp.Or(strings.Join(user.Groups, ", "), "-"), rolesOf(user)})
		}
		return c.show(users, func() { c.table(rows) })
	}, jsonFlag)
}

func loginOf(user admin.User) string {
	if user.Group {
		return "(group)"
	} else if user.Locked {
		return "locked"
	}
	return user.Login
}

func rolesOf(user admin.User) string {
	if user.Administrator {
		return "server administrator"
	}
	var roles []string
	for _, project := range slices.Sorted(maps.Keys(user.Roles)) {
		roles = append(roles, fmt.Sprintf("%s on %s", user.Roles[project], project))
	}
	return cmp.Or(strings.Join(roles, ", "), "-")
}

func tokensCommand() *cobra.Command {
	var holder string
	var days int
	// Each subcommand is given the path of the tokens.
	command := func(use, short string, count int, run func(c *client, path string, args []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: arguments(count, count)}
		cmd.Flags().StringVar(&holder, "for", "", "the `user` whose tokens are meant (default: oneself)")
		return withClient(cmd, func(c *client, args []string) error {
			var own admin.User
			if err := c.get("/me", &own); err != nil {
				return err
			}
			return run(c, rest.Path("users", cmp.Or(holder, own.Name), "tokens"), args)
		}, jsonFlag)
	}
	create := command("create NAME", "Make a token, and print it this once", 1, func(c *client, path string, args []string) error {
		var token admin.Token
		if err := c.post(path, admin.NewToken{Name: args[0], Days: days}, &token); err != nil {
			return err
		}
		return c.show(token, func() { c.printf("%s\n", token.Text) })
	})
	create.Flags().IntVar(&days, "days", 0, "how long it lasts (default 90)")
	cmd := command("tokens", "List, create and revoke API tokens", 0, (*client).listTokens)
	cmd.AddCommand(create, command("revoke NAME", "End a token", 1, func(c *client, path string, args []string) error {
		var status rest.Status
		if err := c.api.Do(c.ctx, http.MethodDelete, path+rest.Path(args[0]), nil, &status); err != nil {
			return err
		}
		return c.show(status, func() { c.printf("Revoked token %s.\n", args[0]) })
	}))
	return cmd
}

func (c *client) listTokens(path string, _ []string) error {
	tokens, err := rest.List[admin.Token](c.ctx, c.api, path)
	if err != nil {
		return err
	}
	rows := [][]any{{"NAME", "CREATED", "EXPIRES"}}
	for _, token := range tokens {
		rows = append(rows, []any{token.Name, token.Created.Local().Format(time.DateTime), token.Expires.Local().Format(time.DateTime)})
	}
	return c.show(tokens, func() { c.table(rows) })
}
