package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/server/kylin/importer"
)

func importCommand() *cobra.Command {
	var options importer.Options
	kylin := &cobra.Command{
		Use:   "kylin DIR",
		Short: "Print a project file made from a metadata dump of Apache Kylin 2 or 3",
		Long: "Print a project file made from a metadata dump of Apache Kylin 2 or 3.\n" +
			"What was changed or left out is listed on standard error.",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := importer.Import(args[0], options)
			if err != nil {
				return err
			}
			if _, err := io.WriteString(cmd.OutOrStdout(), result.Text); err != nil {
				return err
			}
			printNotes(cmd.ErrOrStderr(), result.Notes)
			return nil
		},
	}
	kylin.Flags().StringVar(&options.Project, "project", "", "the project to import, if the dump has several")
	kylin.Flags().StringVar(&options.Source, "source", "${SOURCE_URL}", "what the file names as its source: a URL or a folder")
	kylin.Flags().BoolVar(&options.SkipStreams, "skip-streams", false, "comment out the streaming tables and their models")
	command := &cobra.Command{Use: "import", Short: "Make a project file from another system's definitions", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	command.AddCommand(kylin)
	return command
}

// printNotes groups the notes by subject.
func printNotes(out io.Writer, notes []importer.Note) {
	for len(notes) > 0 {
		subject := notes[0].Subject
		fmt.Fprintf(out, "%s:\n", subject)
		notes = slices.DeleteFunc(notes, func(note importer.Note) bool {
			if note.Subject == subject {
				fmt.Fprintf(out, "  - %s\n", note.Text)
			}
			return note.Subject == subject
		})
	}
}
