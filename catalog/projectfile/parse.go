package projectfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// MaxBytes bounds a project file.
const MaxBytes = 4 << 20

// Read gives the absolute path and the text of a project file.
func Read(path string) (absolute, text string, err error) {
	if absolute, err = filepath.Abs(path); err != nil {
		return "", "", err
	}
	file, err := os.Open(absolute)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return "", "", err
	}
	return absolute, string(data), checkText(absolute, string(data))
}

func checkText(path, text string) error {
	if len(text) > MaxBytes {
		return Place{path, 1}.Fault("the file is larger than %d MB", MaxBytes>>20)
	}
	for i, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return Place{path, i + 1}.Fault("this is not UTF-8 text").Suggest("Save the file as UTF-8.")
		}
	}
	return nil
}

// Parse reads the text of a project file, and expands ${NAME} from the environment. The error joins one *Error for each
// fault.
func Parse(path, text string) (*File, error) {
	document, err := parseYAML(path, text)
	if err != nil {
		return nil, err
	}
	d := decoder{path: path, lines: strings.Split(text, "\n")}
	file := new(File)
	d.decode(document.Content[0], reflect.ValueOf(file).Elem(), "the project file")
	if len(d.faults) > 0 {
		return nil, errors.Join(d.faults...)
	}
	return file, nil
}

// parseYAML gives the text's one document.
func parseYAML(path, text string) (*yaml.Node, error) {
	if err := checkText(path, text); err != nil {
		return nil, err
	}
	var document *yaml.Node
	for stream := yaml.NewDecoder(strings.NewReader(text)); ; {
		next := new(yaml.Node)
		err := stream.Decode(next)
		switch {
		case errors.Is(err, io.EOF) && document == nil:
			return nil, Place{path, 1}.Fault("the file is empty").Suggest("It needs at least the keys project and source.")
		case errors.Is(err, io.EOF):
			return document, nil
		case err != nil:
			return nil, syntaxFault(path, text, err)
		case isNull(next.Content[0]):
		case document != nil:
			return nil, Place{path, next.Line}.Fault("a second YAML document begins here").Suggest("Give each project a file of its own.")
		default:
			document = next
		}
	}
}

const nbsp = "\u00a0"

var yamlMessage = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func syntaxFault(path, text string, err error) *Error {
	cause := yamlMessage.ReplaceAllString(err.Error(), "")
	line := faultyLine(text, err)
	fault := Place{path, line}.Fault("invalid YAML: %s", cause)
	content := strings.Split(text, "\n")[line-1]
	switch {
	case strings.Contains(content[:len(content)-len(strings.TrimLeft(content, " \t"))], "\t"):
		return fault.Suggest("Indent with spaces, not tabs.")
	case strings.HasPrefix(content, "```"):
		return fault.Suggest("Remove the Markdown fence.")
	case strings.Contains(content, nbsp) || line > 1 && strings.Contains(strings.Split(text, "\n")[line-2], nbsp):
		return fault.Suggest("This line or the one before has a no-break space, as text from a web page may. Type a plain one.")
	case strings.Contains(cause, "','"):
		return fault.Suggest("Close the bracket. %s", splitAdvice)
	case strings.ContainsAny(content, `"'`):
		return fault.Suggest(`Check the indentation. SQL that starts with a quote, or holds ": ", goes in single quotes: '"Ledger"."Region"'.`)
	}
	return fault.Suggest("Check the indentation.")
}

// faultyLine finds the line that the parser stopped at. Its message names the start of the enclosing block, which may be
// far above, so this looks for the shortest beginning of the text that fails in the same way.
func faultyLine(text string, err error) int {
	lines := strings.SplitAfter(text, "\n")
	named, _ := strconv.Atoi(append(yamlMessage.FindStringSubmatch(err.Error()), "", "")[1])
	low, high := min(max(named, 1), len(lines)), len(lines)
	for low < high {
		middle := (low + high) / 2
		if again := yaml.Unmarshal([]byte(strings.Join(lines[:middle], "")), new(yaml.Node)); again != nil && again.Error() == err.Error() {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
