// Command cubist is the Cubist server and the client that administers it. It owns flags, wiring and what a terminal shows.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

const release = "0.1.0"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := newRoot().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "cubist:", explain(err))
		os.Exit(1)
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "cubist",
		Short: "An OLAP cube engine that speaks PostgreSQL",
		Long: "Cubist pre-aggregates a star schema, and answers ordinary SQL from it over the PostgreSQL protocol.\n" +
			"Start with `cubist demo`. Each flag can also be set in the environment: --data is CUBIST_DATA.",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readSettings(cmd.Flags()) },
	}
	root.SetFlagErrorFunc(usageError)
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Running a server", demoCommand(), serveCommand(), statusCommand())
	group("Projects", initCommand(), importCommand(), schemaCommand(), applyCommand(), exportCommand(), adviseCommand(), dropProjectCommand())
	group("Cubes", slices.Concat(buildCommands(), []*cobra.Command{jobsCommand(), verifyCommand()}, cubeCommands())...)
	group("Administration", usersCommand(), tokensCommand(), backupCommand(), restoreCommand(), diagnoseCommand())
	root.AddCommand(&cobra.Command{
		Use: "version", Short: "Print the version", Args: arguments(0, 0),
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "cubist", version()) },
	})
	root.SetVersionTemplate("cubist {{.Version}}\n")
	describe(root)
	return root
}

// arguments checks their number, and answers with the command's usage.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, errors.New("an argument is missing"))
		case len(args) > most && cmd.HasSubCommands():
			return usageError(cmd, fmt.Errorf("%s has no command %q", cmd.CommandPath(), args[0]))
		case len(args) > most:
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nSee `%s --help`", err, cmd.UseLine(), cmd.CommandPath())
}

// explain gives an error with its detail and hint, unless it shows them itself.
func explain(err error) string {
	text, known := err.Error(), sqlerr.From(err)
	for _, more := range []string{known.Detail, known.Hint} {
		if !strings.Contains(text, more) {
			text += "\n" + strings.TrimRight(more, "\n")
		}
	}
	return text
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return fmt.Sprintf("%s (%.12s)", release, setting.Value)
			}
		}
	}
	return release
}
