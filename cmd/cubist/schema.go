package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/catalog/projectfile"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of a project file, for editors", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := projectfile.Schema()
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", schema)
			}
			return err
		},
	}
}
