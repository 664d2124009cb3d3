package main

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/rest"
)

func applyCommand() *cobra.Command {
	var application admin.Application
	cmd := &cobra.Command{Use: "apply PROJECT.yaml", Short: "Apply a project file to a running server", Args: arguments(1, 1)}
	cmd.Flags().BoolVar(&application.DryRun, "dry-run", false, "only check the file, and show what would change")
	cmd.Flags().BoolVar(&application.Force, "force", false, "discard edits that were made through the server")
	return withClient(cmd, func(c *client, args []string) (err error) {
		if application.Path, application.Text, err = projectfile.Read(args[0]); err != nil {
			return err
		}
		return c.apply(application)
	}, yesFlag, jsonFlag)
}

func (c *client) apply(application admin.Application) error {
	application.DropData = c.yes
	var plan admin.Plan
	if err := c.post("/apply", application, &plan); err != nil {
		return err
	}
	if !c.json {
		c.printPlan(plan)
	}
	if !plan.Applied && !application.DryRun {
		if err := c.confirm(c.ctx, "This drops built data"); err != nil {
			return err
		}
		application.DropData = true
		if err := c.post("/apply", application, &plan); err != nil {
			return err
		}
	}
	return c.show(plan, func() {
		if plan.Applied {
			c.printf("Applied project %s.\n", plan.Project)
		} else {
			c.printf("The file is valid. Nothing was changed.\n")
		}
	})
}

func (c *client) printPlan(plan admin.Plan) {
	if plan.New {
		c.printf("The server has no project %q yet, so this adds one.\n", plan.Project)
	}
	var rows [][]any
	for _, change := range plan.Cubes {
		reason := change.Reason
		if change.DropsData {
			reason += fmt.Sprintf(" (drops data; it holds %s)", size(change.Bytes))
		}
		rows = append(rows, []any{change.Action, change.Cube, reason})
	}
	c.table(rows)
}

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "export [PROJECT]", Short: "Print a project's file as the server has it", Args: arguments(0, 1)}
	return withClient(cmd, func(c *client, args []string) error {
		if len(args) > 0 {
			c.project = args[0]
		}
		project, err := c.projectOf("")
		if err != nil {
			return err
		}
		var definition rest.Definition
		err = c.get(rest.Path("projects", project, "definition"), &definition)
		c.printf("%s", definition.Text)
		return err
	}, projectFlag)
}

func dropProjectCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "drop-project PROJECT", Short: "Remove a project and all of its cubes", Args: arguments(1, 1)}
	return withClient(cmd, func(c *client, args []string) error {
		c.project = args[0]
		if _, err := c.projectOf(""); err != nil {
			return err
		}
		if err := c.confirm(c.ctx, fmt.Sprintf("This drops project %s and all of its cubes", c.project)); err != nil {
			return err
		}
		if err := c.api.Do(c.ctx, http.MethodDelete, rest.Path("projects", c.project), nil, nil); err != nil {
			return err
		}
		c.printf("Dropped project %s.\n", c.project)
		return nil
	}, yesFlag)
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show each cube's state, size and age", Args: arguments(0, 0)}
	return withClient(cmd, func(c *client, _ []string) error {
		projects, err := c.projects()
		if err != nil {
			return err
		}
		return c.show(projects, func() {
			if len(projects) == 0 {
				c.printf("The server has no project yet. Add one with `cubist apply PROJECT.yaml`.\n")
			}
			for i, project := range projects {
				if i > 0 {
					c.printf("\n")
				}
				c.printStatus(project)
			}
		})
	}, projectFlag, jsonFlag)
}

func (c *client) printStatus(project admin.Project) {
	c.printf("Project %s, on %s\n", project.Name, cmp.Or(project.Source, "streams"))
	for _, stream := range project.Streams {
		c.printf("Stream %s is %s, with %d events, %d rejects and a lag of %d.\n", stream.Name, stream.State, stream.Events, stream.Rejects, stream.Lag)
		if stream.Error != "" {
			c.printf("  %s\n", stream.Error)
		}
	}
	if project.SourceDown {
		c.printf("The source cannot be reached.\n")
	}
	rows := [][]any{{"CUBE", "STATE", "SEGMENTS", "CUBOIDS", "SOURCE ROWS", "SIZE", "EXPANSION", "VERIFIED"}}
	for _, cube := range project.Cubes {
		expansion, verified := "-", "-"
		if cube.Expansion > 0 {
			expansion = fmt.Sprintf("%.2fx", cube.Expansion)
		}
		if cube.AgeSeconds != nil {
			verified = span(*cube.AgeSeconds) + " ago"
		}
		rows = append(rows, []any{cube.Name, cube.State, cube.Segments, cube.Cuboids, humanize.Comma(cube.SourceRows), size(cube.Bytes), expansion, verified})
	}
	c.table(rows)
	for _, cube := range project.Cubes {
		if cube.Retiring {
			c.printf("%s: its old version answers until the new one is built\n", cube.Name)
		}
		if cube.Error != "" {
			c.printf("%s: %s\n", cube.Name, printable(cube.Error))
		}
	}
}
