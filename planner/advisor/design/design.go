// Package design owns the step from aggregate blocks to the cubes that would answer them. It guesses at what a block
// needs, and leaves it to package realization to say whether a guess is right; sizes come from a sample.
package design

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/planner/advisor/star"
)

// scanRate is the guess at the rows that a source reads in a second, where nothing was measured.
const scanRate = 2e6

// Query is a statement that cubes are wanted for.
type Query struct {
	// Blocks are those that no declared cube answers.
	Blocks []*tree.Query
	Env    *eval.Env
	// Count is how often it was asked, and Seconds how long the source takes for it; Study guesses that if it is 0.
	Count, Seconds float64
	// Guessed says that its constants were made up, and so must not be built into a cube.
	Guessed bool
	// Fixed says that its filters have always had the same values.
	Fixed bool
	// Withdrawn says that it is not to be served after all.
	Withdrawn bool

	// Cubes sets Served to how many of the blocks get a cuboid, and Declined to why another does not.
	Served   int
	Declined string
}

// Cube is a designed cube, in a model of its own.
type Cube struct {
	Model           modelfile.Model
	Fact            *tree.Table
	Bytes, FactRows int64
}

// BuildSeconds is a rough guess at how long a first build reads the source.
func (c Cube) BuildSeconds() float64 { return float64(c.FactRows) / scanRate }

// Request asks for a design.
type Request struct {
	// Project gives the tables, the names that are taken, and what earlier builds have proved.
	Project *catalog.Project
	Reader  *star.Reader
	Queries []*Query
	Budget  int64
}

// Designer knows the shape that each block of a Request needs.
type Designer struct {
	Request
	facts []*fact
	sizes map[string]int64 // the rows of each table
	// unshaped is why a query has a block that no cube can serve, whatever the budget.
	unshaped map[*Query]string
	names    []string // of the cubes so far
}

// Study asks the source all that a design needs. An error means that it cannot be asked now.
func Study(ctx context.Context, request Request) (*Designer, error) {
	d := &Designer{Request: request, sizes: map[string]int64{}, unshaped: map[*Query]string{}}
	for _, query := range request.Queries {
		for _, block := range query.Blocks {
			if err := d.addBlock(ctx, query, block); isPassing(ctx, err) {
				return nil, err
			} else if err != nil {
				query.Declined = "its tables cannot be read: " + err.Error()
			}
		}
	}
	for _, f := range d.facts {
		if err := f.shapeDemands(ctx); isPassing(ctx, err) {
			return nil, err
		} else if err != nil {
			decline(f.demands, "its tables cannot be sampled: %v", err)
		}
		f.demands = slices.DeleteFunc(f.demands, isDropped)
	}
	for _, query := range request.Queries {
		d.unshaped[query] = query.Declined
	}
	return d, nil
}

// Cubes designs cubes within the budget. It may be called again once more queries have been withdrawn.
func (d *Designer) Cubes() (cubes []Cube) {
	d.names = nil
	for _, query := range d.Queries {
		query.Served, query.Declined = 0, d.unshaped[query]
	}
	var plans []*plan
	for _, f := range d.facts {
		f.demands = slices.DeleteFunc(f.demands, func(one *demand) bool { return one.query.Withdrawn })
		for _, one := range f.demands {
			one.dropped = false
		}
		plans = append(plans, f.plans()...)
	}
	// What a cube holds decides what each block needs of it, so the choice is made again whenever a block drops out.
	room := 0.0
	for settled := false; !settled; {
		settled = true
		for _, p := range plans {
			settled = p.resolve() && settled
		}
		if settled {
			room, settled = choose(plans, float64(d.Budget))
		}
	}
	for _, p := range plans {
		for _, d := range p.demands {
			d.query.Served++
		}
		if len(p.demands) > 0 {
			room = p.generalise(room)
			cubes = append(cubes, p.finish())
		}
	}
	return cubes
}

// isPassing reports whether an error says nothing about the query that met it.
func isPassing(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || slices.ContainsFunc([]string{"08", "40", "53", "55", "57"}, func(class string) bool { return sqlerr.Is(err, class) }))
}

// freeName gives a name that no model or cube of the user's has, nor another of this design.
func (d *Designer) freeName(wanted string) string {
	name := wanted
	for n := 2; slices.Contains(d.names, name) || d.isDeclared(name); n++ {
		name = fmt.Sprintf("%s_%d", wanted, n)
	}
	d.names = append(d.names, name)
	return name
}

func (d *Designer) isDeclared(name string) bool {
	if cube := d.Project.Cube(name); cube != nil {
		return !cube.Learned
	}
	return slices.ContainsFunc(d.Project.Models, func(m *catalog.Model) bool { return m.Name == name }) ||
		slices.ContainsFunc(d.Project.Broken, func(b catalog.BrokenCube) bool { return b.Name == name })
}

func decline(demands []*demand, format string, args ...any) {
	for _, d := range demands {
		d.dropped, d.query.Declined = true, cmp.Or(d.query.Declined, fmt.Sprintf(format, args...))
	}
}

func isDropped(d *demand) bool { return d.dropped }

func rowsText(rows float64) string   { return humanize.Comma(int64(rows + 0.5)) }
func bytesText(bytes float64) string { return humanize.IBytes(uint64(bytes)) }

// Risk says how readily what blocks compute could fail for a row that their filters leave out, and so fail a build: 0 not
// at all, 1 by overflow, 2 in other ways.
func Risk(blocks []*tree.Query) (risk int) {
	for _, block := range blocks {
		for _, target := range block.Targets {
			target.Expr.Visit(func(e *tree.Expr) {
				switch {
				case e.Kind == tree.Operator && (e.Name == "/" || e.Name == "%" || e.Name == "^"),
					e.Kind == tree.Cast && e.Args[0].Type.IsText() && !e.Type.IsText(), e.Kind == tree.Call && !slices.ContainsFunc(e.Args, isInstant):
					risk = 2
				case e.Kind == tree.Operator && e.Type.IsExact(), e.Kind == tree.Cast && e.Type.IsInteger():
					risk = max(risk, 1)
				}
			})
		}
	}
	return risk
}

func isInstant(e *tree.Expr) bool { return e.Type.IsInstant() }
