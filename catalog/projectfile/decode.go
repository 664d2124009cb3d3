package projectfile

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cubist-db/cubist/internal/suggest"
)

const (
	// maxNodes bounds what aliases may expand to.
	maxNodes  = 1_000_000
	maxItems  = 10_000 // of a list, or of columns
	maxFaults = 20

	splitAdvice = "Inside [...] or {...}, YAML splits at every comma: put the expression in double quotes, or write the list with one \"- item\" on each line."
)

// decoder fills the structs of file.go from YAML nodes, and goes on after a fault so as to report them all. After its
// key, a field's tag may say: required; single, for a list that may be written as its one item; and alone, for the field
// that a plain value in place of the whole mapping stands for.
type decoder struct {
	path   string
	lines  []string
	nodes  int
	faults []error
}

func (d *decoder) at(node *yaml.Node) Place { return Place{d.path, node.Line} }

func (d *decoder) fail(fault *Error) {
	if len(d.faults) < maxFaults {
		d.faults = append(d.faults, fault)
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// decode fills target, which messages call what.
func (d *decoder) decode(node *yaml.Node, target reflect.Value, what string) {
	node = resolve(node)
	if d.nodes += 1 + len(node.Content) + len(node.Value)/16; d.nodes > maxNodes {
		d.faults = []error{d.at(node).Fault("the file's aliases expand to more than %d values", maxNodes)}
		return
	}
	if len(node.Content) > maxItems && (node.Kind == yaml.SequenceNode || len(node.Content) > 2*maxItems) {
		d.fail(d.at(node).Fault("%s may have at most %d items", what, maxItems))
		return
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	if node.Style&yaml.FlowStyle != 0 && d.splitAtComma(node) {
		return
	}
	switch typed := target.Addr().Interface().(type) {
	case literal:
		d.literal(node, typed, what)
	case *Columns:
		d.columns(node, typed)
	default:
		if target.Kind() == reflect.Slice {
			d.list(node, target, what)
		} else {
			d.mapping(node, target, what)
		}
	}
}

// splitAtComma reports an item of [...] or {...} that ends within brackets or quotes.
func (d *decoder) splitAtComma(node *yaml.Node) bool {
	for _, item := range node.Content {
		if item.Kind != yaml.ScalarNode || item.Style != 0 {
			continue
		}
		bare := sqlQuotes.ReplaceAllString(item.Value, "")
		if strings.Count(bare, "(") > strings.Count(bare, ")") || strings.Contains(bare, "'") && strings.ContainsAny(bare, "(=") {
			d.fail(d.at(item).Fault("YAML split an expression at the comma after %q", item.Value).Suggest(splitAdvice))
			return true
		}
	}
	return false
}

var (
	sqlQuotes = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	variable  = regexp.MustCompile(`\$?\$\{[A-Za-z_][A-Za-z0-9_]*\}`)
)

func (d *decoder) literal(node *yaml.Node, target literal, what string) {
	if node.Kind != yaml.ScalarNode {
		d.fail(d.at(node).Fault("%s must be a single value, not a list or mapping", what).
			Suggest(`Put text that holds ": " or starts with a bracket in quotes.`))
		return
	}
	complete := true
	text := variable.ReplaceAllStringFunc(node.Value, func(use string) string {
		if strings.HasPrefix(use, "$$") {
			return use[1:]
		}
		content := os.Getenv(use[2 : len(use)-1])
		if content == "" {
			complete = false
			d.fail(d.at(node).Fault("%s is not set", use).Suggest("Set it in the environment of `cubist serve`."))
		}
		return content
	})
	target.setPlace(d.at(node))
	if err := target.parse(text); err != nil && complete {
		d.fail(d.at(node).Fault("%s: %s", what, err))
	}
	if folded, ok := target.(*Text); ok && node.Style&(yaml.FoldedStyle|yaml.LiteralStyle) != 0 {
		folded.Value, folded.block = strings.TrimSpace(text), d.lines[min(node.Line, len(d.lines)):]
	}
}

func (d *decoder) list(node *yaml.Node, target reflect.Value, what string) {
	if node.Kind != yaml.SequenceNode {
		d.fail(d.at(node).Fault("%s must be a list", what).Suggest(`Write [a, b], or one "- item" on each line.`))
		return
	}
	items := slices.DeleteFunc(slices.Clone(node.Content), isNull)
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		d.decode(item, target.Index(i), "an item of "+what)
	}
}

func (d *decoder) columns(node *yaml.Node, target *Columns) {
	if node.Kind != yaml.MappingNode {
		d.fail(d.at(node).Fault("columns must map names to types").Suggest(`Write {id: bigint, amount: "numeric(12,2)"}.`))
		return
	}
	*target = make(Columns, len(node.Content)/2)
	for i := range *target {
		d.literal(resolve(node.Content[2*i]), &(*target)[i].Name, "a column's name")
		d.literal(resolve(node.Content[2*i+1]), &(*target)[i].Type, "a column's type")
	}
}

// field is a key that a mapping may have.
type field struct {
	key     string
	help    string
	options []string
	target  reflect.Value
}

func (f field) is(option string) bool { return slices.Contains(f.options, option) }

func fieldsOf(target reflect.Value) (fields []field, keys []string) {
	for i := range target.NumField() {
		if tag := target.Type().Field(i).Tag; tag != "" {
			parts := strings.Split(tag.Get("yaml"), ",")
			fields, keys = append(fields, field{parts[0], tag.Get("help"), parts[1:], target.Field(i)}), append(keys, parts[0])
		}
	}
	return fields, keys
}

func (d *decoder) mapping(node *yaml.Node, target reflect.Value, what string) {
	target.FieldByName("Place").Set(reflect.ValueOf(d.at(node)))
	fields, keys := fieldsOf(target)
	if node.Kind == yaml.ScalarNode && fields[0].is("alone") {
		d.decode(node, fields[0].target, what)
		return
	}
	if node.Kind != yaml.MappingNode {
		d.fail(d.at(node).Fault("%s must be a mapping", what).Suggest("Its keys are %s.", strings.Join(keys, ", ")))
		return
	}
	seen, filled, misspelt := map[string]int{}, map[string]bool{}, false
	for pair := range slices.Chunk(node.Content, 2) {
		key, content := pair[0], resolve(pair[1])
		i := slices.Index(keys, key.Value)
		switch {
		case i < 0:
			misspelt = true
			d.fail(d.unknownKey(key, keys, what))
		case seen[key.Value] > 0:
			d.fail(d.at(key).Fault("the key %s is repeated", key.Value).Suggest("It is also on line %d.", seen[key.Value]))
		case !isNull(content):
			if content.Kind == yaml.ScalarNode && fields[i].is("single") {
				content = &yaml.Node{Kind: yaml.SequenceNode, Line: content.Line, Content: []*yaml.Node{content}}
			}
			filled[key.Value] = content.Kind != yaml.ScalarNode || content.Value != ""
			d.decode(content, fields[i].target, key.Value)
		}
		seen[key.Value] = key.Line
	}
	for _, f := range fields {
		if f.is("required") && !filled[f.key] && !misspelt {
			d.fail(d.at(node).Fault("%s needs a value for the key %s", what, f.key))
		}
	}
}

func (d *decoder) unknownKey(key *yaml.Node, keys []string, what string) *Error {
	fault := d.at(key).Fault("unknown key %q in %s", key.Value, what)
	if nearest, ok := suggest.Nearest(key.Value, keys); ok {
		return fault.Suggest("Did you mean %s?", nearest)
	}
	return fault.Suggest("The keys here are %s. Is the line indented as you meant?", strings.Join(keys, ", "))
}
