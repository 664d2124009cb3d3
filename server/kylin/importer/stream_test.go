package importer

import (
	"strings"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/internal/tree"
)

func TestAnImportedStreamBinds(t *testing.T) {
	t.Setenv("SOURCE_URL", "/data")
	text := must(importEdited(t, Options{})).Text
	events, _ := must(bind.Read("/bookshop.yaml", text)).Outline.Source.Streams[0].Tables("UTC", "")
	// The cubes of other tables are broken here.
	project := must(bind.Project(catalog.Definition{Path: "/bookshop.yaml", Text: text, Schema: &tree.Schema{TimeZone: "UTC", Tables: []*tree.Table{events}}}))
	if cube := project.Cube("live"); cube == nil || !strings.Contains(cube.Attributes[0].Name, "minute_start") {
		t.Errorf("the stream's cube does not bind: %v", project.Broken)
	}
}
