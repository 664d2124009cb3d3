package manual_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/e2e/harness"
)

// cubist runs a command line that must succeed.
func cubist(t *testing.T, arguments string) string {
	t.Helper()
	command := exec.Command("bash", "-c", `"$0" `+arguments, harness.Binary(t))
	command.Env = harness.Environment()
	output, err := command.CombinedOutput()
	if err != nil {
		t.Errorf("cubist %s: %s", arguments, output)
	}
	return string(output)
}

var invocation = regexp.MustCompile(`(?m)^\s*(?:\w+=\S+ )*cubist ([^>|&#\n]*)`)

// checkInvocations has the real flags read each command line, without running it.
func checkInvocations(t *testing.T, script string) {
	t.Helper()
	for _, match := range invocation.FindAllStringSubmatch(strings.ReplaceAll(script, "\\\n", ""), -1) {
		cubist(t, match[1]+" --help")
	}
}

// TestExamplesAreWellFormed covers also those that need a system that the tests lack.
func TestExamplesAreWellFormed(t *testing.T) {
	for path, p := range readPages(t) {
		for _, b := range p.blocks {
			switch {
			case b.language == "sh" && b.tag == "":
				if output, err := exec.Command("bash", "-n", "-c", b.text).CombinedOutput(); err != nil {
					t.Errorf("%s: %s", path, output)
				}
				checkInvocations(t, b.text)
			case b.language == "yaml" && b.tag == "file=settings.yaml":
				cubist(t, "serve --help"+regexp.MustCompile(`(?m)^(\S+): (\S+).*\n`).ReplaceAllString(b.text, " --$1=$2"))
			case b.language == "yaml":
				if err := parsePart(projectfile.Literal(b.text)); err != nil {
					t.Errorf("%s: %v\nin:\n%s", path, err, b.text)
				}
			}
		}
	}
}

// parsePart reads a project file, or some keys of a project or of a cube.
func parsePart(text string) (err error) {
	const cube = "project: p\nmodels:\n- name: m\n  from: t\n  cubes:\n  - name: c\n    "
	for _, whole := range []string{cube + strings.ReplaceAll(text, "\n", "\n    "), "project: p\n" + text, text} {
		if _, err = projectfile.Parse("example", whole); err == nil {
			break
		}
	}
	return err
}

func TestEachCommandFlagAndKeyIsExplained(t *testing.T) {
	var manual string
	for _, p := range readPages(t) {
		for manual += p.prose; len(p.blocks) > 0; p.blocks = p.blocks[1:] {
			manual += p.blocks[0].text
		}
	}
	commands := harness.ReadFile(t, filepath.Join(harness.Root(), "docs", "commands.md"))
	var visit func(command string)
	visit = func(command string) {
		help := cubist(t, command+" --help")
		_, examples, _ := strings.Cut(help, "Examples:\n")
		if examples, _, _ = strings.Cut(examples, "\n\n"); examples == "" && command != "" {
			t.Errorf("cubist%s --help has no example", command)
		}
		checkInvocations(t, examples)
		for _, flag := range regexp.MustCompile(`(?m)^      (--[\w-]+)`).FindAllStringSubmatch(help, -1) {
			if !strings.Contains(manual, flag[1]) && !strings.Contains(manual, "CUBIST_"+strings.ToUpper(strings.ReplaceAll(flag[1][2:], "-", "_"))) {
				t.Errorf("the manual lacks cubist%s %s", command, flag[1])
			}
		}
		for _, sub := range regexp.MustCompile(`(?m)^  ([a-z-]+) +[A-Z]`).FindAllStringSubmatch(help, -1) {
			if !slices.Contains([]string{"cubist", "help", "completion"}, sub[1]) {
				harness.Contains(t, commands, sub[1])
				visit(command + " " + sub[1])
			}
		}
	}
	visit("")
	for _, key := range regexp.MustCompile(`"(\w+)": \{\s+(?:"additionalProperties": false,\s+)?"description"`).FindAllStringSubmatch(cubist(t, "schema"), -1) {
		if !strings.Contains(manual, "`"+key[1]+"`") && !strings.Contains(manual, key[1]+":") {
			t.Errorf("the manual lacks the key %s", key[1])
		}
	}
}
