package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// nextArgument gives the placeholder in a command's usage, such as CUBE, for the argument after args.
func nextArgument(cmd *cobra.Command, args []string) string {
	placeholders := strings.Fields(cmd.Use)[1:]
	if strings.HasSuffix(cmd.Use, "...]") {
		args = nil
	}
	if len(args) >= len(placeholders) {
		return ""
	}
	return strings.Trim(placeholders[len(args)], "[]")
}

// completePath tells a shell which files, if any, the next argument may be.
func completePath(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	switch nextArgument(cmd, args) {
	case "PROJECT.yaml":
		return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
	case "DIR", "SOURCE":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case "FILE", "FILE.zip":
		return nil, cobra.ShellCompDirectiveDefault
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// complete asks the server for the names of cubes and projects.
func (c *client) complete(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	wanted := nextArgument(cmd, args)
	if wanted != "CUBE" && wanted != "PROJECT" || readSettings(cmd.Flags()) != nil || c.connect(cmd) != nil {
		return completePath(cmd, args, typed)
	}
	projects, _ := c.projects() // a shell has no place to show an error
	for _, project := range projects {
		if wanted == "PROJECT" {
			names = append(names, project.Name)
			continue
		}
		for _, cube := range project.Cubes {
			names = append(names, cube.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
