package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/planner/advisor/draft"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/connect"
)

func initCommand() *cobra.Command {
	var request draft.Request
	cmd := &cobra.Command{
		Use: "init SOURCE [FACT_TABLE]", Short: "Print a project file, drafted from a source's keys and data", Args: arguments(1, 2),
	}
	cmd.Flags().StringSliceVar(&request.Schemas, "schema", nil, "`names` of the schemas to look in (default public, and the fact table's)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Source, request.Fact = args[0], append(args, "")[1]
		if draft.IsTopic(request.Source) {
			text, err := draft.Stream(cmd.Context(), request.Source, request.Fact)
			if strings.Contains(text, draft.PasswordVariable) {
				cmd.PrintErrf("The file has %s in place of the password. Set that for `cubist serve`.\n", draft.PasswordVariable)
			}
			_, writeErr := fmt.Fprint(cmd.OutOrStdout(), text)
			return cmp.Or(err, writeErr)
		}
		temp, err := os.MkdirTemp("", "cubist-init")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temp)
		text, err := draft.File(cmd.Context(), pushdown.NewSources(connect.Open, temp), request)
		if err != nil {
			return err
		}
		if strings.Contains(text, "source: "+draft.SourceVariable) {
			cmd.PrintErrf("The URL holds a password, so the file has %s in its place. Set that for `cubist serve`.\n", draft.SourceVariable)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), text)
		return err
	}
	return cmd
}
