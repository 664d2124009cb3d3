package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/rest"
)

// client is one run of a command that talks to a server.
type client struct {
	terminal
	ctx context.Context
	api *rest.Client

	data    dataDir
	server  string
	project string
	user    string
	// stopped says that no server is running on data, which only a command that worksStopped accepts.
	stopped, worksStopped bool
}

// clientFlag is a flag that only some client commands have.
type clientFlag func(*client, *cobra.Command)

func projectFlag(c *client, cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.project, "project", "", "the project's `name`, where the server has several")
}

func jsonFlag(c *client, cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.json, "json", false, "print JSON")
}

func yesFlag(c *client, cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "drop data without asking")
}

// withClient makes cmd find the server, and then run.
func withClient(cmd *cobra.Command, run func(c *client, args []string) error, flags ...clientFlag) *cobra.Command {
	c := new(client)
	cmd.Flags().StringVar((*string)(&c.data), "data", defaultDataDir, "data `directory` of a server on this machine")
	cmd.Flags().StringVar(&c.server, "server", "", "`URL` of a server's HTTP port, in place of --data")
	cmd.Flags().StringVar(&c.user, "user", adminUser, "`name` to log in as, with CUBIST_PASSWORD; or else set CUBIST_TOKEN")
	for _, add := range flags {
		add(c, cmd)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.connect(cmd); err != nil {
			return err
		}
		return run(c, args)
	}
	cmd.ValidArgsFunction = c.complete
	return cmd
}

// connect finds the server, and how to log in to it.
func (c *client) connect(cmd *cobra.Command) error {
	c.ctx, c.in, c.out, c.notes = cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	c.api = &rest.Client{HTTP: &http.Client{}, User: c.user, Password: os.Getenv("CUBIST_PASSWORD"), Token: os.Getenv("CUBIST_TOKEN")}
	find := c.findLocal
	// A directory on the command line counts for more than CUBIST_SERVER.
	if c.server != "" && (cmd.Flags().Changed("server") || !cmd.Flags().Changed("data")) {
		find = c.findRemote
	}
	err := find()
	if c.stopped = c.worksStopped && errors.Is(err, errNoServer); err != nil && !c.stopped {
		return err
	}
	if c.api.Password == "" && c.api.User == adminUser {
		c.api.Password = os.Getenv(passwordVariable)
	}
	if c.api.Password == "" && c.api.Token == "" && !c.stopped {
		return fmt.Errorf("set CUBIST_PASSWORD to the password of %s, or CUBIST_TOKEN to a token", c.api.User)
	}
	return nil
}

func (c *client) findLocal() error {
	found, err := c.data.findServer()
	if err != nil {
		return err
	}
	c.api.URL = found.URL
	// The certificate need not name loopback, so it is pinned instead.
	c.api.HTTP.Transport = &http.Transport{TLSClientConfig: &tls.Config{
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, found.Certificate) {
				return errors.New("the certificate is not that of the server on the data directory")
			}
			return nil
		},
	}}
	if c.api.Password == "" && c.api.User == adminUser {
		c.api.Password, err = c.data.password()
	}
	return err
}

func (c *client) findRemote() error {
	server, err := url.Parse(c.server)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Host == "" {
		return errors.New("--server must be the URL of the HTTP port, such as https://cubist.example.com:7070")
	}
	if host := server.Hostname(); server.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return fmt.Errorf("--server must be an https URL, or the password would travel to %s unencrypted", host)
	}
	if password, given := server.User.Password(); given {
		c.api.User, c.api.Password = server.User.Username(), password
	}
	server.User = nil
	c.api.URL = strings.TrimSuffix(server.String(), "/")
	return nil
}

func (c *client) get(path string, result any) error {
	return c.api.Do(c.ctx, http.MethodGet, path, nil, result)
}

func (c *client) post(path string, body, result any) error {
	return c.api.Do(c.ctx, http.MethodPost, path, body, result)
}

// projects lists the server's projects, or just the one that --project names.
func (c *client) projects() ([]admin.Project, error) {
	projects, err := rest.List[admin.Project](c.ctx, c.api, "/projects")
	if err != nil || c.project == "" {
		return projects, err
	}
	if i := slices.IndexFunc(projects, func(p admin.Project) bool { return p.Name == c.project }); i >= 0 {
		return projects[i : i+1], nil
	}
	return nil, fmt.Errorf("project %q does not exist; the server has: %s", c.project, projectNames(projects))
}

// projectOf finds the one project that has a cube, or with an empty name the only project.
func (c *client) projectOf(cube string) (string, error) {
	projects, err := c.projects()
	if err != nil {
		return "", err
	}
	if len(projects) == 0 {
		return "", errors.New("the server has no project yet: add one with `cubist apply PROJECT.yaml`")
	}
	// With one project, the server's own error says best what is wrong with the name.
	if len(projects) > 1 && cube != "" {
		projects = slices.DeleteFunc(projects, func(p admin.Project) bool {
			return !slices.ContainsFunc(p.Cubes, func(c admin.Cube) bool { return c.Name == cube })
		})
	}
	switch len(projects) {
	case 0:
		return "", fmt.Errorf("cube %q does not exist; `cubist status` lists the cubes", cube)
	case 1:
		return projects[0].Name, nil
	}
	return "", fmt.Errorf("choose a project with --project: %s", projectNames(projects))
}

// cubePath gives the API's path of a cube.
func (c *client) cubePath(cube string) (string, error) {
	project, err := c.projectOf(cube)
	return rest.Path("projects", project, "cubes", cube), err
}

func projectNames(projects []admin.Project) string {
	var names []string
	for _, project := range projects {
		names = append(names, project.Name)
	}
	return strings.Join(names, ", ")
}
