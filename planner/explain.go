package planner

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/execute"
	"github.com/cubist-db/cubist/realization"
)

// Explain says how a query is answered, line by line. With analyze it runs it, and says what that took.
func (p *Planner) Explain(ctx context.Context, request *Request, analyze bool) ([]string, error) {
	e := p.begin(ctx, request)
	defer e.release()
	source, err := p.sources.For(request.Project)
	if err != nil {
		return nil, err
	}
	if !analyze {
		if err := e.choose(); err != nil {
			return nil, err
		}
		return e.explain(source.String()), nil
	}
	e.run.Reads, e.run.Formats = []execute.Read{}, nil
	rows, err := e.answer()
	if err != nil {
		return nil, err
	}
	count, err := drain(rows)
	if err != nil {
		return nil, err
	}
	elapsed := time.Since(e.started)
	return append(e.explain(source.String()),
		fmt.Sprintf("Rows: %d", count),
		fmt.Sprintf("Source Calls: %d", e.run.SourceCalls),
		fmt.Sprintf("Execution Time: %.3f ms", float64(elapsed)/float64(time.Millisecond))), nil
}

func drain(rows value.Rows) (count int, err error) {
	defer rows.Close()
	for {
		if row, err := rows.Next(); row == nil {
			return count, err
		}
		count++
	}
}

func (e *execution) explain(source string) (lines []string) {
	p := e.plan
	for _, input := range p.inputs {
		lines = append(lines, e.explainInput(input, source)...)
	}
	live := 0
	for _, input := range p.inputs {
		if input.Live != nil && !input.Landed {
			live++
		}
	}
	switch {
	case p.sourceReads > live:
		lines = append(lines, "Pushdown to "+source)
	case p.exec.IsLocal():
		lines = append(lines, "Finish in Cubist")
	default:
		lines = append(lines, "Finish in "+source+", which reads no table for it")
	}
	for _, reason := range p.reasons {
		fix := reason.Fix
		reason.Fix = ""
		if lines = append(lines, "  Reason: "+reason.String()); fix != "" {
			lines = append(lines, "    Fix: "+fix)
		}
	}
	return lines
}

func (e *execution) explainInput(input *realization.Realization, source string) []string {
	cube := input.Rollup.Cube
	title := "Cuboid Scan on " + input.Owner.Name
	if cube != input.Owner {
		title += ", in its snapshot of " + cube.Name
	}
	lines := []string{title}
	var cuboids []string
	var cells int64
	for _, part := range input.Rollup.Parts {
		cuboid := part.Segment.Cuboids[part.Cuboid]
		var names []string
		for _, a := range cuboid.Attributes {
			if attribute := cube.Attributes[a]; attribute.Hosts == nil {
				names = append(names, attribute.Name)
			}
		}
		cuboids, cells = appendNew(cuboids, "  Cuboid: ["+strings.Join(names, ", ")+"]"), cells+cuboid.Rows
	}
	lines = append(append(lines, cuboids...),
		fmt.Sprintf("  Segments: %d of %d, with %d rows", len(input.Rollup.Parts), len(cube.Segments), cells),
		"  Age: "+e.age(input).Round(100*time.Millisecond).String())
	if e.run.Reads != nil {
		read := e.run.Reads[input.Input.Slot]
		lines = append(lines, fmt.Sprintf("  Rows Read: %d, into %d groups", read.Cells, read.Groups))
		if read.SQL != "" {
			lines = append(lines, fmt.Sprintf("  Store SQL: %.4000s", read.SQL))
		}
	}
	if input.Landed {
		lines = append(lines, "  Uncubed Events: those that landed in "+realization.FormatRanges(cube.Model, input.Gaps))
	} else if len(input.Gaps) > 0 {
		lines = append(lines, "  Pushdown to "+source+" for "+realization.FormatRanges(cube.Model, input.Gaps))
	}
	if input.Edges {
		lines = append(lines, "  Pushdown to "+source+" for the edges of the time range")
	}
	return lines
}
