package monitor

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"sync"
)

const tailLines = 1000

// Tail keeps the latest lines of a JSON log, one for each Write.
type Tail struct {
	mu    sync.Mutex
	lines [][]byte
}

func (t *Tail) Write(line []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines[max(0, len(t.lines)-tailLines+1):], bytes.Clone(line))
	return len(line), nil
}

// harmlessFields can hold neither a secret nor a value from a row, as an error's text or a statement can.
var harmlessFields = []string{"time", "level", "log", "project", "cube", "segment", "job", "query", "route", "milliseconds", "code", "method"}

// A message may go on with details after its fixed words.
var fixedWords = regexp.MustCompile(`^[a-zA-Z ,']*`)

// harmless gives the lines with nothing else.
func (t *Tail) harmless() (entries []map[string]any) {
	t.mu.Lock()
	lines := slices.Clone(t.lines)
	t.mu.Unlock()
	for _, line := range lines {
		var entry map[string]any
		if json.Unmarshal(line, &entry) != nil {
			continue
		}
		message, _ := entry["message"].(string)
		maps.DeleteFunc(entry, func(field string, _ any) bool { return !slices.Contains(harmlessFields, field) })
		entry["message"] = fixedWords.FindString(message)
		entries = append(entries, entry)
	}
	return entries
}
