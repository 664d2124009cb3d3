package main

import (
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/planner/advisor"
	"github.com/cubist-db/cubist/server/rest"
)

// The most reasons and decisions that are printed. --json has them all.
const shownAdvice = 10

func adviseCommand() *cobra.Command {
	var file string
	var accept bool
	cmd := &cobra.Command{Use: "advise", Short: "Propose the cubes that queries lack, as a diff of the project file", Args: arguments(0, 0)}
	cmd.Flags().StringVar(&file, "queries", "", "a `file` of SQL statements, in place of the query log and pg_stat_statements")
	cmd.Flags().BoolVar(&accept, "accept", false, "add the proposals to the project as the server has it")
	return withClient(cmd, func(c *client, _ []string) error {
		var request rest.AdviceRequest
		if file != "" {
			_, text, err := projectfile.Read(file)
			if request.Queries = &text; err != nil {
				return err
			}
		}
		project, err := c.projectOf("")
		if err != nil {
			return err
		}
		var advice advisor.Advice
		if err := c.post(rest.Path("projects", project, "advice"), request, &advice); err != nil {
			return err
		}
		var accepted rest.Acceptance
		for _, proposal := range advice.Proposals {
			accepted.Proposals = append(accepted.Proposals, proposal.ID)
		}
		if accept = accept && accepted.Proposals != nil; accept {
			if err := c.post(rest.Path("projects", project, "advice", "accept"), accepted, nil); err != nil {
				return err
			}
		}
		return c.show(advice, func() {
			if c.printAdvice(advice); accept {
				c.printf("\nAccepted. `cubist export` prints the project's file with these cubes.\n")
			}
		})
	}, projectFlag, jsonFlag)
}

func (c *client) printAdvice(advice advisor.Advice) {
	for _, note := range advice.Notes {
		c.printf("%s\n", printable(note))
	}
	if len(advice.Proposals) == 0 {
		c.printf("There is nothing to propose. Declared cubes answer %.0f%% of %d aggregate statements.\n", 100*advice.HitRateNow, advice.Statements)
	} else {
		c.printf("\n%s\nExpected hit rate: %.0f%% of %d aggregate statements, from %.0f%% with the declared cubes.\n",
			advice.Diff, 100*advice.HitRate, advice.Statements, 100*advice.HitRateNow)
		rows := [][]any{{"CUBE", "STATE", "STATEMENTS", "TIME SAVED", "SIZE", "BUILD COST"}}
		for _, p := range advice.Proposals {
			state := "proposed"
			if p.Applied {
				state = "applied"
			}
			rows = append(rows, []any{p.Cube, state, p.Statements, span(p.SavedSeconds), size(p.Bytes),
				"reads " + humanize.Comma(p.SourceRows) + " rows, in about " + span(max(1, p.BuildSeconds))})
		}
		c.table(rows)
	}
	if len(advice.Declined) > 0 {
		c.printf("\nLeft to the source:\n")
	}
	for _, d := range advice.Declined[:min(len(advice.Declined), shownAdvice)] {
		c.printf("%6dx %s\n        %.120s\n", d.Statements, printable(d.Reason), printable(d.Example))
	}
	if more := len(advice.Declined) - shownAdvice; more > 0 {
		c.printf("and %d more reasons, which --json shows\n", more)
	}
	if len(advice.Decisions) > 0 {
		c.printf("\nThe advisor's latest decisions:\n")
	}
	for _, d := range advice.Decisions[max(0, len(advice.Decisions)-shownAdvice):] {
		c.printf("%s %s %s: %s\n", d.At.Local().Format(time.DateTime), d.Action, d.Cube, printable(d.Reason))
	}
}
