package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
)

// design is an edit of one model, or of the whole project file. All of its state travels in the page's form.
type design struct {
	Whole bool
	// Model is the saved name of the model, and empty for a new one.
	Model string
	// Original is the YAML as the edit began. It tells another person's change from one's own.
	Original, Text string
	Cube           int // which of the model's the form shows

	Form   *designForm // nil while Text is no YAML
	Faults []fault
	Review *review

	// exported is the project's file as it is now, and file the same for editing.
	exported string
	file     projectfile.Node
}

// review is what saving would do.
type review struct {
	admin.Plan
	Faults []fault
	Mine   []diffLine
	// Theirs is what someone else has saved meanwhile, and Current the YAML after that.
	Theirs  []diffLine
	Current string
}

func (q *request) readDesign() (d *design, err error) {
	d = &design{Whole: q.field("file") != "", Model: q.field("model"), Original: q.field("original"), Text: q.field("text")}
	d.Cube, _ = strconv.Atoi(q.field("shown")) // anything else is the first
	if d.exported, err = q.Export(q.project()); err != nil {
		return nil, err
	}
	if !d.Whole {
		d.file, err = projectfile.Open(q.project(), d.exported)
	}
	return d, err
}

// current gives the saved YAML of what is being edited. It is empty for a model that does not exist.
func (d *design) current() (string, error) {
	if d.Whole {
		return unixLines(d.exported), nil
	}
	if models := d.file.Get("models"); models.Index(d.Model) >= 0 {
		return models.Items()[models.Index(d.Model)].YAML()
	}
	return "", nil
}

// merged gives the project's file with the edit in it. It uses up d.file.
func (d *design) merged() (string, error) {
	if d.Whole {
		return d.Text, nil
	}
	model, err := projectfile.Open("the model", d.Text)
	if err != nil {
		return "", err
	}
	models := d.file.Get("models").Items()
	if i := d.file.Get("models").Index(d.Model); i >= 0 {
		models[i] = model
	} else {
		models = append(models, model)
	}
	d.file.SetItems("models", models)
	return d.file.YAML()
}

// unused gives a name that no model or cube of the file has, nor any cube of model.
func (d *design) unused(name string, model projectfile.Node) string {
	models := append(d.file.Get("models").Items(), model)
	for n, candidate := 2, name; ; n, candidate = n+1, fmt.Sprintf("%s_%d", name, n) {
		if d.file.Get("models").Index(candidate) < 0 && !slices.ContainsFunc(models, func(m projectfile.Node) bool { return m.Get("cubes").Index(candidate) >= 0 }) {
			return candidate
		}
	}
}

// openDesign begins with the whole file, a cube, a model, or a fact table; or else asks for the fact table.
func (q *request) openDesign() error {
	project, err := q.Project(access.Design, q.project())
	if err != nil {
		return err
	}
	d, err := q.readDesign()
	if err != nil {
		return err
	}
	for _, model := range d.file.Get("models").Items() {
		if i := model.Get("cubes").Index(q.field("cube")); i >= 0 {
			d.Model, d.Cube = model.Get("name").Text(), i
		}
	}
	if d.Original, err = d.current(); err != nil {
		return err
	}
	d.Text = d.Original
	if d.Original == "" && q.field("fact") == "" {
		return q.show("fact", "New model", project.Schema.Tables)
	}
	edit := ""
	if d.Original == "" {
		fact, err := q.Table(q.project(), q.field("fact"))
		if err != nil {
			return err
		}
		name := d.unused(modelfile.Name(fact.Name), projectfile.Mapping())
		if d.Text, err = projectfile.Mapping("name", name, "from", projectfile.Literal(star.TableSQL(fact))).YAML(); err != nil {
			return err
		}
	}
	if d.Original == "" || q.field("add") != "" {
		edit = "newcube"
	}
	// The sample takes a while, so the script asks for it once the page is there.
	return q.showDesign(d, edit, false)
}

func (q *request) editDesign() error {
	d, err := q.readDesign()
	if err != nil {
		return err
	}
	if q.field("edit") != "review" {
		return q.showDesign(d, q.field("edit"), true)
	}
	if d.Review, err = q.review(); err != nil {
		return err
	}
	return q.showDesign(d, "", true)
}

func (q *request) showDesign(d *design, edit string, survey bool) error {
	if d.Whole {
		return q.show("design", "Project file", d)
	}
	model, err := projectfile.Open("the model", d.Text)
	if err == nil && edit != "" {
		if err = q.edit(d, &model, edit, q.field("value")); err == nil {
			d.Text, err = model.YAML()
		}
	}
	if err != nil {
		d.Faults = faultsOf(err)
	} else {
		q.fillForm(d, model, survey)
	}
	return q.show("design", cmp.Or(d.Model, "New model"), d)
}

func (q *request) review() (*review, error) {
	d, err := q.readDesign()
	if err != nil {
		return nil, err
	}
	r := new(review)
	if r.Current, err = d.current(); err != nil {
		return nil, err
	}
	r.Mine, r.Theirs = diff(r.Current, d.Text), diff(d.Original, r.Current)
	text, err := d.merged()
	if err == nil {
		r.Plan, err = q.applyDesign(d, admin.Application{Text: text, DryRun: true})
	}
	if err != nil {
		r.Faults = d.placed(faultsOf(err))
	}
	r.Cubes = slices.DeleteFunc(r.Cubes, func(change admin.Change) bool { return change.Action == admin.Keep })
	return r, nil
}

// placed drops the lines of a file that the user does not see.
func (d *design) placed(faults []fault) []fault {
	for i := range faults {
		if !d.Whole {
			faults[i].Line = 0
		}
	}
	return faults
}

func (q *request) applyDesign(d *design, a admin.Application) (admin.Plan, error) {
	if projectfile.NameOf(a.Text) != projectfile.NameOf(d.exported) {
		// A text that is no YAML has no name either.
		if _, err := projectfile.Open(q.project(), a.Text); err != nil {
			return admin.Plan{}, err
		}
		return admin.Plan{}, sqlerr.New(pgerrcode.InvalidObjectDefinition, "a project cannot be renamed").WithHint("Leave project: %s.", q.project())
	}
	a.Base = &d.exported
	return q.Apply(q.r.Context(), a)
}

func (q *request) saveDesign() (outcome, error) {
	d, err := q.readDesign()
	if err != nil {
		return outcome{}, err
	}
	current, err := d.current()
	if err != nil {
		return outcome{}, err
	}
	if overwrites := q.r.PostForm.Has("overwrite") && q.field("overwrite") == current; current != d.Original && !overwrites {
		return outcome{}, sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "someone else has changed this since you opened it").
			WithHint("Nothing was saved. Review again to see their change.")
	}
	text, err := d.merged()
	if err != nil {
		return outcome{}, err
	}
	plan, err := q.applyDesign(d, admin.Application{Text: text, DropData: q.field("drop_data") != ""})
	if err == nil && !plan.Applied {
		err = sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "saving would drop built data").WithHint("Nothing was saved. Review again, and confirm that.")
	}
	done := outcome{Location: q.at("cubes"), Notice: "Saved"}
	if shown := q.field("shown_name"); slices.ContainsFunc(plan.Cubes, func(c admin.Change) bool { return c.Cube == shown && c.Action != admin.Drop }) {
		done.Location = q.at("cubes", shown)
	}
	return done, err
}
