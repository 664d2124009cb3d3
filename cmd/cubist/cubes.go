package main

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/rest"
)

// cubeAction is a command that changes one cube at once.
type cubeAction struct {
	name, short  string
	method, path string // the path follows the cube's
	drops        string // what is lost, if anything
	done         string
}

func cubeCommands() (commands []*cobra.Command) {
	for _, action := range []cubeAction{
		{"enable", "Let a disabled cube answer again", http.MethodPost, "/enable", "", "Enabled"},
		{"disable", "Keep a cube from answering and from being built; its data stays", http.MethodPost, "/disable", "", "Disabled"},
		{"purge", "Drop a cube's data, and keep its definition", http.MethodPost, "/purge", "the data", "Purged"},
		{"drop", "Remove a cube's definition and data", http.MethodDelete, "", "the definition and the data", "Dropped"},
	} {
		flags := []clientFlag{projectFlag}
		if action.drops != "" {
			flags = append(flags, yesFlag)
		}
		commands = append(commands, withClient(&cobra.Command{Use: action.name + " CUBE", Short: action.short, Args: arguments(1, 1)}, action.run, flags...))
	}
	clone := &cobra.Command{Use: "clone CUBE NEW_NAME", Short: "Copy a cube's definition", Args: arguments(2, 2)}
	return append(commands, withClient(clone, (*client).clone, projectFlag))
}

func (a cubeAction) run(c *client, args []string) error {
	path, err := c.cubePath(args[0])
	if err == nil && a.drops != "" {
		err = c.confirm(c.ctx, fmt.Sprintf("This drops %s of cube %s", a.drops, args[0]))
	}
	if err != nil {
		return err
	}
	if err := c.api.Do(c.ctx, a.method, path+a.path, nil, nil); err != nil {
		return err
	}
	c.printf("%s cube %s.\n", a.done, args[0])
	return nil
}

func (c *client) clone(args []string) error {
	path, err := c.cubePath(args[0])
	if err != nil {
		return err
	}
	if err := c.post(path+"/clone", rest.Clone{Name: args[1]}, nil); err != nil {
		return err
	}
	c.printf("Cloned cube %s as %s. `cubist export` prints the project file that has it.\n", args[0], args[1])
	return nil
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "verify [CUBE]", Short: "Compare the answers of one cube, or of all, with the source's", Args: arguments(0, 1),
		Long: "Run generated and logged queries both on a cube and on its source. The exit status is 1 if any answer differs, or if\n" +
			"a cube answered nothing.",
	}
	return withClient(cmd, func(c *client, args []string) error {
		paths, err := c.cubesToVerify(args)
		if err != nil {
			return err
		}
		results := make([]admin.Verification, len(paths))
		var faults []error
		for i, path := range paths {
			if err := c.post(path+"/verify", nil, &results[i]); err != nil {
				return err
			}
			faults = append(faults, c.judge(results[i]))
		}
		return errors.Join(append(faults, c.show(results, func() {}))...)
	}, projectFlag, jsonFlag)
}

func (c *client) cubesToVerify(args []string) (paths []string, err error) {
	if len(args) > 0 {
		path, err := c.cubePath(args[0])
		return []string{path}, err
	}
	projects, err := c.projects()
	for _, project := range projects {
		for _, cube := range project.Cubes {
			if cube.State != "disabled" && cube.State != "broken" {
				paths = append(paths, rest.Path("projects", project.Name, "cubes", cube.Name))
			}
		}
	}
	if err == nil && len(paths) == 0 {
		err = errors.New("there is no cube to verify")
	}
	return paths, err
}

// judge prints a result as soon as it is known, and gives an error unless it shows the cube to be right.
func (c *client) judge(result admin.Verification) error {
	if !c.json {
		c.printf("%s: %d queries, %d answered from cubes, %d different\n", result.Cube, result.Queries, result.Hits, len(result.Differences))
		for _, difference := range result.Differences {
			c.printf("  %s\n    %s\n", printable(difference.Query), printable(difference.Difference))
		}
	}
	switch {
	case len(result.Differences) > 0:
		return fmt.Errorf("cube %s differs from its source", result.Cube)
	case result.Hits == 0:
		return fmt.Errorf("cube %s answered no query, so nothing was verified: it is unbuilt or its source has changed; build it first", result.Cube)
	}
	return nil
}
