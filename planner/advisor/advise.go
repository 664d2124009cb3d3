package advisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/planner/advisor/design"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
)

// Advice is what cubes would do for some queries.
type Advice struct {
	Project string `json:"project"`
	// Statements counts the aggregate statements that were weighed, with their repeats.
	Statements int64 `json:"statements"`
	// HitRateNow is the share of them that the user's cubes answer, and HitRate the share with the proposals too.
	HitRateNow float64    `json:"hit_rate_now"`
	HitRate    float64    `json:"hit_rate"`
	Proposals  []Proposal `json:"proposals"`
	// Diff adds all the proposals to the project's file.
	Diff     string     `json:"diff"`
	Declined []Declined `json:"declined"`
	// Notes say where the statements came from.
	Notes     []string   `json:"notes"`
	Decisions []Decision `json:"decisions"`
}

// Proposal is a cube, in a model of its own.
type Proposal struct {
	// ID holds the definition itself, so that any node at any time accepts just what was shown.
	ID        string          `json:"id"`
	Cube      string          `json:"cube"`
	FactTable string          `json:"fact_table"`
	Model     modelfile.Model `json:"model"`
	Diff      string          `json:"diff"`
	// Applied says that the advisor keeps a cube of this name itself.
	Applied bool `json:"applied"`
	// Statements are those that would read it, HitRate the share of all that it makes hits, and SavedSeconds their time at the source.
	Statements   int64   `json:"statements"`
	HitRate      float64 `json:"hit_rate"`
	SavedSeconds float64 `json:"saved_seconds"`
	Bytes        int64   `json:"bytes"`
	// A build reads SourceRows once.
	SourceRows   int64   `json:"source_rows"`
	BuildSeconds float64 `json:"build_seconds"`
}

// Declined is the statements that stay misses for one reason.
type Declined struct {
	Reason     string `json:"reason"`
	Statements int64  `json:"statements"`
	Example    string `json:"example"`
}

// Decision is a change that the advisor has made.
type Decision struct {
	At     time.Time `json:"at"`
	Cube   string    `json:"cube"`
	Action string    `json:"action"`
	Reason string    `json:"reason"`
}

// Advise proposes cubes for the statements in file, or if that is nil for those of the log and of pg_stat_statements. It
// changes nothing.
func (a *Advisor) Advise(ctx context.Context, project *catalog.Project, file *string) (advice Advice, err error) {
	s := a.studentOf(project.Name)
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return advice, err
	}
	defer s.turn.Release(1)
	advice = Advice{Project: project.Name, Proposals: []Proposal{}, Declined: []Declined{}, Decisions: []Decision{}}
	if project.Learned != nil {
		for _, decision := range project.Learned.Decisions {
			advice.Decisions = append(advice.Decisions, Decision(decision))
		}
	}
	err = s.guarded(func() error { return s.advise(ctx, project, file, &advice) })
	return advice, err
}

func (s *student) advise(ctx context.Context, project *catalog.Project, file *string, advice *Advice) error {
	batch, err := s.gather(ctx, project, file, advice)
	if err != nil {
		return err
	}
	st, err := s.study(ctx, project, batch.Queries)
	if err != nil {
		return err
	}
	for _, one := range st.subjects {
		one.guessed, advice.Statements = batch.Guessed[one.Key], advice.Statements+one.Count
	}
	// Whoever lists a query in a file means it to be answered.
	designed, outcomes, err := st.design(ctx, project.Advisor.Budget, func(one *subject) bool { return file != nil || one.isWanted() })
	if err != nil {
		return err
	}
	var models []modelfile.Model
	for _, cube := range designed {
		proposal, err := st.propose(cube, outcomes, advice.Statements)
		if err != nil {
			return err
		}
		advice.Proposals, models = append(advice.Proposals, proposal), append(models, proposal.Model)
	}
	st.sumUp(advice, outcomes)
	for _, skipped := range batch.Skipped {
		advice.decline(skipped.Reason, skipped.SQL, skipped.Count)
	}
	slices.SortStableFunc(advice.Declined, func(a, b Declined) int { return cmp.Compare(b.Statements, a.Statements) })
	advice.Diff, err = diffOf(project, models...)
	return err
}

func write(models ...modelfile.Model) string { return modelfile.Write(models) }

func (st *study) propose(cube design.Cube, outcomes []outcome, statements int64) (p Proposal, err error) {
	name := cube.Model.Name
	p = Proposal{
		ID: idOf(cube.Model), Cube: name, FactTable: cube.Fact.String(), Model: cube.Model,
		Applied: st.project.Cube(name) != nil, Bytes: cube.Bytes, SourceRows: cube.FactRows, BuildSeconds: cube.BuildSeconds(),
	}
	for i, one := range st.subjects {
		if outcomes[i].reads(name) && outcomes[i].level > one.byDeclared.level {
			p.Statements, p.SavedSeconds = p.Statements+one.Count, p.SavedSeconds+float64(one.Count)*one.meanSeconds()
			if outcomes[i].isHit() {
				p.HitRate += float64(one.Count) / float64(statements)
			}
		}
	}
	p.Diff, err = diffOf(st.project, cube.Model)
	return p, err
}

func (st *study) sumUp(advice *Advice, outcomes []outcome) {
	var before, after int64
	for i, one := range st.subjects {
		if one.byDeclared.isHit() {
			before += one.Count
		}
		if outcomes[i].isHit() {
			after += one.Count
		} else {
			advice.decline(cmp.Or(one.reason, one.remark, outcomes[i].lastReason()), one.Text, one.Count)
		}
	}
	advice.HitRateNow, advice.HitRate = float64(before)/float64(max(1, advice.Statements)), float64(after)/float64(max(1, advice.Statements))
}

// maxDeclined bounds the reasons of one advice.
const maxDeclined = 200

func (a *Advice) decline(reason, example string, statements int64) {
	if len(a.Declined) >= maxDeclined && !slices.ContainsFunc(a.Declined, func(d Declined) bool { return d.Reason == reason }) {
		reason = "other reasons"
	}
	i := slices.IndexFunc(a.Declined, func(d Declined) bool { return d.Reason == reason })
	if i < 0 {
		i, a.Declined = len(a.Declined), append(a.Declined, Declined{Reason: reason, Example: example})
	}
	a.Declined[i].Statements += statements
}

// diffOf shows a project's file, without its secrets, against that with more models.
func diffOf(project *catalog.Project, models ...modelfile.Model) (string, error) {
	if len(models) == 0 {
		return "", nil
	}
	before := projectfile.HideSecrets(project.Text)
	after, err := projectfile.AddModels(project.Path, before, write(models...))
	return udiff.Unified(project.Path, project.Path, before, after), err
}

// counted writes a number of things, whose first word takes an s.
func counted[N int | int64](n N, thing string) string {
	if first, rest, _ := strings.Cut(thing, " "); n != 1 {
		thing = strings.TrimSpace(first + "s " + rest)
	}
	return fmt.Sprintf("%d %s", n, thing)
}
