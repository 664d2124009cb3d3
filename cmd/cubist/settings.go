package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/suggest"
)

// readSettings fills each flag that was not given from its CUBIST_ variable, or else from the file of --config.
func readSettings(flags *pflag.FlagSet) (err error) {
	given := map[string]bool{}
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "CUBIST_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		text := os.Getenv(name)
		if given[flag.Name] = flag.Changed || text != ""; text != "" && !flag.Changed {
			if invalid := flag.Value.Set(text); invalid != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, invalid))
			}
		}
	})
	if path, _ := flags.GetString("config"); err == nil && path != "" {
		return readSettingsFile(flags, path, given)
	}
	return err
}

func readSettingsFile(flags *pflag.FlagSet, path string, given map[string]bool) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var settings map[string]yaml.Node
	if err := yaml.Unmarshal(data, &settings); err != nil {
		return fmt.Errorf("%s must have lines such as `listen: 127.0.0.1:5433`: %w", path, err)
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for key, node := range settings {
		name := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(key, "--"), "_", "-"))
		at := projectfile.Place{Path: path, Line: node.Line}
		switch flag := flags.Lookup(name); {
		case flag == nil || name == "config" || name == "help":
			fault := at.Fault("unknown setting %q", key).Suggest("`cubist serve --help` lists them.")
			if nearest, ok := suggest.Nearest(name, names); ok && flag == nil {
				fault = fault.Suggest("Did you mean %s?", nearest)
			}
			err = errors.Join(err, fault)
		case node.Kind != yaml.ScalarNode:
			err = errors.Join(err, at.Fault("%s must be a single value", key))
		case given[name] || node.Tag == "!!null":
		default:
			if invalid := flag.Value.Set(plainValue(flag, node)); invalid != nil {
				err = errors.Join(err, at.Fault("%s: %v", key, invalid))
			}
		}
	}
	return err
}

// plainValue spells YAML's yes, no, on and off as a flag takes them.
func plainValue(flag *pflag.Flag, node yaml.Node) string {
	var on bool
	if flag.Value.Type() == "bool" && node.Decode(&on) == nil {
		return fmt.Sprint(on)
	}
	return node.Value
}

// publicSettings gives the flags' values without their secrets.
func publicSettings(flags *pflag.FlagSet) map[string]string {
	settings := map[string]string{}
	flags.VisitAll(func(flag *pflag.Flag) {
		text := flag.Value.String()
		if text != "" && (strings.HasSuffix(flag.Name, "password") || strings.HasSuffix(flag.Name, "secret")) {
			text = projectfile.Hidden
		}
		settings[flag.Name] = projectfile.HidePasswords(text)
	})
	return settings
}

// sizeFlag is a number of bytes, written as in a project file.
type sizeFlag int64

func (s *sizeFlag) Type() string   { return "size" }
func (s *sizeFlag) String() string { return strings.ReplaceAll(size(int64(*s)), " ", "") }

func (s *sizeFlag) Set(text string) error {
	bytes, err := projectfile.ParseSize(text)
	*s = sizeFlag(bytes)
	return err
}
