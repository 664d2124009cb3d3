package console

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
)

type node = projectfile.Node

// edit makes the change to a model's YAML that a control of the form stands for. A verb may have one argument.
func (q *request) edit(d *design, model *node, edit, value string) error {
	verb, argument, _ := strings.Cut(edit, " ")
	value = strings.TrimSpace(value)
	cube := d.shown(*model)
	switch verb {
	case "model":
		if argument == "from" {
			model.Set(argument, projectfile.From(value))
		} else {
			model.Set(argument, projectfile.Scalar(value))
		}
	case "partition":
		setPartition(*model, argument, value)
	case "join":
		model.Set("from", projectfile.From(strings.TrimSpace(model.Get("from").Text()+" "+value)))
	case "unjoin":
		model.Set("from", projectfile.From(value))
		aliases := strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(argument, "")), "\n", "|")
		uses := regexp.MustCompile(`(^|[^\pL\pN_."])(` + aliases + `)\.`)
		if uses.MatchString(columnOf(model.Get("partition"))) {
			setPartition(*model, "column", "")
		}
		for _, cube := range model.Get("cubes").Items() {
			forget(cube, func(item node) bool { return uses.MatchString(columnOf(item)) }, "dimensions", "derived", "measures", "cuboids")
		}
	case "suggested":
		return q.takeSuggested(d, model)

	case "show":
		d.Cube, _ = strconv.Atoi(value) // anything else is the first
	case "newcube":
		d.Cube = len(model.Get("cubes").Items())
		model.Append("cubes", projectfile.Mapping("name", d.unused(model.Get("name").Text()+"_cube", *model)))
	case "dropcube":
		model.SetItems("cubes", slices.DeleteFunc(model.Get("cubes").Items(), func(other node) bool { return other == cube }))
	case "cube":
		cube.Set(argument, projectfile.Scalar(value))
	case "list":
		cube.Set(argument, projectfile.List(strings.Fields(strings.ReplaceAll(value, ",", " "))...))
	case "add":
		if value != "" && find(cube.Get(argument), value) < 0 {
			cube.Append(argument, projectfile.Scalar(value))
		}
	case "remove":
		if unwanted := isColumn(value); argument == "dimensions" {
			forget(cube, unwanted, argument, "cuboids")
		} else {
			cube.Prune(argument, unwanted)
		}
	case "raise":
		if items, i := cube.Get(argument).Items(), find(cube.Get(argument), value); i > 0 {
			items[i-1], items[i] = items[i], items[i-1]
			cube.SetItems(argument, items)
		}
	case "newgroup", "dropgroup", "cap", "rule":
		editGroup(cube, verb, argument, value)
	default:
		return unknownAction(verb)
	}
	return nil
}

// shown gives the cube that the form shows, which is a blank if the model has none.
func (d *design) shown(model node) node {
	cubes := model.Get("cubes").Items()
	if d.Cube = max(0, min(d.Cube, len(cubes)-1)); len(cubes) == 0 {
		return projectfile.Mapping()
	}
	return cubes[d.Cube]
}

// columnOf gives the SQL of a list's item, or of a partition.
func columnOf(item node) string { return cmp.Or(item.Get("column").Text(), item.Text()) }

var qualifier = regexp.MustCompile(`("[^"]+"|[\pL_][\pL\pN_]*)\.`)

// sqlSet takes two texts to be the same if they differ at most in letter case, and in that one of them leaves out its tables.
type sqlSet struct{ written, bare map[string]bool }

func setOf(texts ...string) sqlSet {
	set := sqlSet{map[string]bool{}, map[string]bool{}}
	for _, text := range texts {
		text = strings.ToLower(strings.TrimSpace(text))
		set.written[text], set.bare[qualifier.ReplaceAllString(text, "")] = true, true
	}
	return set
}

func (s sqlSet) has(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	return s.written[text] || s.bare[text] || s.written[qualifier.ReplaceAllString(text, "")]
}

func isColumn(sql string) func(node) bool {
	wanted := setOf(sql)
	return func(item node) bool { return wanted.has(columnOf(item)) }
}

func find(list node, sql string) int { return slices.IndexFunc(list.Items(), isColumn(sql)) }

// forget removes items from some of a cube's lists, and from its groups.
func forget(cube node, unwanted func(node) bool, lists ...string) {
	for _, list := range lists {
		cube.Prune(list, unwanted)
	}
	for _, group := range cube.Get("groups").Items() {
		for _, rule := range []string{"includes", "mandatory", "hierarchies", "joints"} {
			group.Prune(rule, unwanted)
		}
	}
}

func setPartition(model node, key, value string) {
	switch partition := model.Get("partition"); {
	case key == "column" && (value == "" || !partition.IsMapping()):
		model.Set("partition", projectfile.Scalar(value))
	case partition.IsMapping():
		partition.Set(key, projectfile.Scalar(value))
	case value != "":
		model.Set("partition", projectfile.Mapping("column", partition.Text(), key, value))
	}
}

// groupsOf gives a cube's groups. One that names none has one of all dimensions.
func groupsOf(cube node) []node {
	if !cube.Get("groups").Given() {
		return []node{projectfile.Mapping()}
	}
	return cube.Get("groups").Items()
}

// editGroup takes as its argument the number of a group, and for a rule that of a dimension too.
func editGroup(cube node, verb, argument, value string) {
	groupText, dimensionText, _ := strings.Cut(argument, " ")
	g, _ := strconv.Atoi(groupText)
	dimension, _ := strconv.Atoi(dimensionText)
	groups, dimensions := groupsOf(cube), cube.Get("dimensions").Texts()
	switch {
	case verb == "newgroup":
		groups = append(groups, projectfile.Mapping())
	case g < 0 || g >= len(groups):
		return
	case verb == "dropgroup":
		groups = slices.Delete(groups, g, g+1)
	case verb == "cap":
		groups[g].Set("max_dimensions", projectfile.Scalar(value))
	case dimension >= 0 && dimension < len(dimensions):
		setRule(groups[g], dimensions, dimensions[dimension], value)
	}
	cube.SetItems("groups", groups)
}

// ruleOf says what a group does with a dimension: out, mandatory, "hierarchies N", "joints N", or nothing special.
func ruleOf(group node, dimension string) string {
	if includes := group.Get("includes"); includes.Given() && find(includes, dimension) < 0 {
		return "out"
	}
	if find(group.Get("mandatory"), dimension) >= 0 {
		return "mandatory"
	}
	for _, key := range []string{"hierarchies", "joints"} {
		if i := slices.IndexFunc(group.Get(key).Items(), func(set node) bool { return find(set, dimension) >= 0 }); i >= 0 {
			return key + " " + strconv.Itoa(i)
		}
	}
	return ""
}

// setRule makes ruleOf give rule. A dimension joins a hierarchy as its finest level.
func setRule(group node, dimensions []string, dimension, rule string) {
	if !group.Get("includes").Given() && rule == "out" {
		group.Set("includes", projectfile.List(dimensions...))
	}
	if includes := group.Get("includes"); rule == "out" {
		group.Prune("includes", isColumn(dimension))
	} else if includes.Given() && find(includes, dimension) < 0 {
		group.Append("includes", projectfile.Scalar(dimension))
	}
	// The set is found first, since pruning may renumber the sets.
	key, number, isSet := strings.Cut(rule, " ")
	i, _ := strconv.Atoi(number)
	var members []string
	if sets := group.Get(key).Items(); isSet && i >= 0 && i < len(sets) {
		members = slices.DeleteFunc(sets[i].Texts(), setOf(dimension).has)
	}
	for _, list := range []string{"mandatory", "hierarchies", "joints"} {
		group.Prune(list, isColumn(dimension))
	}
	if rule == "mandatory" {
		group.Set(rule, projectfile.List(append(group.Get(rule).Texts(), dimension)...))
	} else if isSet {
		sets, grown := group.Get(key).Items(), projectfile.List(append(members, dimension)...)
		if at := slices.IndexFunc(sets, func(set node) bool { return slices.Equal(set.Texts(), members) }); at >= 0 {
			sets[at] = grown
		} else {
			sets = append(sets, grown)
		}
		group.SetItems(key, sets)
	}
}

// takeSuggested replaces all but the model's name with what Cubist drafts of its fact table.
func (q *request) takeSuggested(d *design, model *node) error {
	sketch, err := q.sketch(d, *model)
	if err != nil {
		return err
	}
	if len(sketch.Models) == 0 {
		return sketch.Broken[0].Cause
	}
	survey, err := q.Survey(q.r.Context(), q.project(), sketch.Models[0], nil)
	if err != nil {
		return err
	}
	suggested := survey.Suggested
	suggested.Name, suggested.Cubes = model.Get("name").Text(), slices.Clone(suggested.Cubes)
	for i, cube := range suggested.Cubes {
		suggested.Cubes[i].Name = d.unused(cube.Name, projectfile.Mapping())
	}
	file, err := projectfile.Open("the draft", modelfile.Write([]modelfile.Model{suggested}))
	if err == nil {
		*model, d.Cube = file.Get("models").Items()[0], 0
	}
	return err
}
