package projectfile

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Setting is one value of a project file, as written.
type Setting struct {
	// Keys lead to it, joined by dots, such as models.cubes.name.
	Keys, Text   string
	Line, Column int
}

// settingsOf lists a file's values without reading the environment. An alias counts where it is used. A file that is
// not YAML has none, and Parse refuses it.
func settingsOf(text string) (settings []Setting) {
	document, err := parseYAML("", text)
	if err != nil {
		return nil
	}
	visited := 0
	var visit func(node *yaml.Node, keys string, depth int)
	visit = func(node *yaml.Node, keys string, depth int) {
		const deepest = 16 // more than File has, and ends an alias that holds itself
		node = resolve(node)
		if visited += 1 + len(node.Value)/16; visited > 2*maxNodes || depth > deepest {
			return
		}
		if node.Kind == yaml.ScalarNode {
			settings = append(settings, Setting{strings.TrimPrefix(keys, "."), node.Value, node.Line, node.Column})
		}
		for i, part := range node.Content {
			if node.Kind == yaml.MappingNode && i%2 == 1 {
				visit(part, fmt.Sprintf("%s.%.64s", keys, resolve(node.Content[i-1]).Value), depth+1)
			} else {
				visit(part, keys, depth+1)
			}
		}
	}
	if visit(document, "", 0); visited > 2*maxNodes {
		// What was not looked at may hold anything.
		return []Setting{{Keys: "aliases", Text: "${TOO_MANY}", Line: 1}}
	}
	return settings
}

// NameOf gives the project that a file names, without reading the environment.
func NameOf(text string) string {
	for _, setting := range settingsOf(text) {
		if setting.Keys == "project" {
			return setting.Text
		}
	}
	return ""
}

// designKeys are the top-level keys under which nothing reaches beyond the project's visible tables.
var designKeys = []string{"", "project", "timezone", "tables", "pushdown", "advisor", "models"}

// Privileged lists the values that act with the server's own rights: those that read its environment, hold a secret, or
// say what it is to connect to.
func Privileged(text string) []Setting {
	return slices.DeleteFunc(settingsOf(text), func(s Setting) bool {
		top, _, _ := strings.Cut(s.Keys, ".")
		return slices.Contains(designKeys, top) && !s.readsEnvironment() && s.hidden() == s.Text && !s.isWebhook()
	})
}

func (s Setting) readsEnvironment() bool {
	return slices.ContainsFunc(variable.FindAllString(s.Text, -1), func(use string) bool { return !strings.HasPrefix(use, "$$") })
}

func (s Setting) isWebhook() bool {
	return strings.HasSuffix(s.Keys, "notify.to") && strings.Contains(s.Text, "://")
}

// Hidden stands for a secret.
const Hidden = "********"

var (
	passwordInURL = regexp.MustCompile(`(://[^\s:/]*:)(\S+)(@)|(?i)([?&\s]\w*password=)([^\s&"']+)`)
	onlyVariable  = regexp.MustCompile(`^\$\{\w+\}$`)
	webhookPath   = regexp.MustCompile(`^(.*?://)(?:[^/?]*@)?([^/?]*)[/?]?(.*)$`)
)

// HidePasswords replaces the password of each URL in text.
func HidePasswords(text string) string {
	return passwordInURL.ReplaceAllStringFunc(text, func(found string) string {
		parts := passwordInURL.FindStringSubmatch(found)
		if onlyVariable.MatchString(parts[2] + parts[5]) {
			return found
		}
		return parts[1] + parts[4] + Hidden + parts[3]
	})
}

// hidden is the value without its secret. A webhook's path is one, and a short checksum tells two of them apart.
func (s Setting) hidden() string {
	parts := webhookPath.FindStringSubmatch(s.Text)
	if !s.isWebhook() || parts == nil || parts[3] == "" || onlyVariable.MatchString(parts[3]) || strings.Contains(s.Text, Hidden) {
		return HidePasswords(s.Text)
	}
	return fmt.Sprintf("%s%s/%s%.2x", parts[1], parts[2], Hidden, sha256.Sum256([]byte(s.Text)))
}

// HideSecrets gives a project file without the passwords and webhook paths that are written in it.
func HideSecrets(text string) string {
	return HidePasswords(replaceSecrets(text, text, func(s Setting) (string, string) { return s.Text, s.hidden() }))
}

// RestoreSecrets undoes HideSecrets(original) in text, which is an edit of that. A secret stays hidden if it has been
// copied to a comment or under another key, from where it could be read.
func RestoreSecrets(text, original string) string {
	settings := settingsOf(text)
	return replaceSecrets(text, original, func(secret Setting) (string, string) {
		hidden, places := secret.hidden(), map[[2]int]bool{}
		for _, s := range settings {
			if s.Keys == secret.Keys && s.Text == hidden {
				places[[2]int{s.Line, s.Column}] = true
			} else if strings.Contains(s.Text, hidden) {
				return hidden, hidden
			}
		}
		if strings.Count(text, hidden) != len(places) {
			return hidden, hidden
		}
		return hidden, secret.Text
	})
}

func replaceSecrets(text, original string, pair func(Setting) (from, to string)) string {
	secrets := slices.DeleteFunc(Privileged(original), func(s Setting) bool { return s.hidden() == s.Text })
	// One may be the beginning of another.
	slices.SortFunc(secrets, func(a, b Setting) int { return len(b.Text) - len(a.Text) })
	var pairs []string
	for _, secret := range secrets {
		from, to := pair(secret)
		pairs = append(pairs, from, to)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// CheckRestored refuses a file in which a secret is still hidden.
func CheckRestored(path, text string) error {
	for _, setting := range Privileged(text) {
		if strings.Contains(setting.Text, Hidden) {
			return Place{path, setting.Line}.Fault("%s stands for a secret that `cubist export` left out", Hidden).
				Suggest("Write the secret again, or better ${NAME}.")
		}
	}
	return nil
}
