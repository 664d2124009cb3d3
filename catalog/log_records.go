package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// changedLogs gives, by key, what is stored of the logs of v that other does not share.
func changedLogs(v, other *Version) map[string]any {
	parts := map[string]any{}
	for key, log := range v.Logs {
		var shared []*LandedFile
		if counterpart := other.Logs[key]; counterpart == log {
			continue
		} else if counterpart != nil {
			shared = counterpart.Files
		}
		parts["log/"+key] = log
		for _, file := range log.Files {
			for len(shared) > 0 && shared[0] != file && shared[0].Landed.From < file.Landed.From {
				shared = shared[1:]
			}
			if len(shared) > 0 && shared[0] == file {
				shared = shared[1:]
			} else {
				parts["landed/"+log.ID+"/"+file.ID] = file
			}
		}
	}
	return parts
}

func loadLogs(all records) (map[string]*Log, error) {
	logs := map[string]*Log{}
	return logs, reloadLogs(logs, slices.Collect(maps.Keys(all)), all)
}

// reloadLogs brings logs up to date with the records that have the changed keys.
func reloadLogs(logs map[string]*Log, changed []string, all records) error {
	files := map[string]map[string]*LandedFile{} // by log; nil for a file that is gone
	for _, key := range changed {
		var err error
		switch kind, name, _ := strings.Cut(key, "/"); kind {
		case "log":
			old := logs[name]
			if err = reload(logs, name, all[key]); old != nil && logs[name] != nil && logs[name].ID == old.ID {
				logs[name].Files = old.Files
			}
		case "landed":
			log, id, _ := strings.Cut(name, "/")
			if files[log] == nil {
				files[log] = map[string]*LandedFile{}
			}
			if err = reload(files[log], id, all[key]); all[key] == nil {
				files[log][id] = nil
			}
		}
		if err != nil {
			return fmt.Errorf("the catalog's record %s is damaged: %w", key, err)
		}
	}
	for key, log := range logs {
		if own := files[log.ID]; own != nil {
			next := *log
			next.Files = slices.DeleteFunc(slices.Clone(log.Files), func(f *LandedFile) bool { _, replaced := own[f.ID]; return replaced })
			next.Files = slices.DeleteFunc(slices.AppendSeq(next.Files, maps.Values(own)), func(f *LandedFile) bool { return f == nil })
			slices.SortFunc(next.Files, func(a, b *LandedFile) int { return cmp.Compare(a.Landed.From, b.Landed.From) })
			logs[key] = &next
		}
	}
	return nil
}
