package projectfile

import (
	"strings"
	"testing"
)

func TestSecretsAreHiddenAndRestored(t *testing.T) {
	for _, line := range []string{
		"source: postgres://me:SECRET@db/shop",
		`source: "postgres://me:p@ss,'SECRET@db:5432/shop?sslmode=require"`,
		"source: postgresql://db/shop?user=me&password=SECRET&sslpassword=SECRET2",
		"source: clickhouse://:SECRET@db/shop # a comment",
		"source: postgres://me:${PREFIX}SECRET@db/shop",
		"source: >-\n  postgres://me:SECRET@db/shop",
		`models: [{cubes: [{notify: {to: ["https://hooks.example.com/SECRET", "https://hooks.example.com/SECRET/2", ops@example.com]}}]}]`,
		"models: [{cubes: [{notify: {to: 'https://me:SECRET@hooks.example.com?key=SECRET'}}]}]",
		"models: [{cubes: [{notify: {to: 'https://hooks.example.com/${TEAM}/SECRET'}}]}]",
	} {
		text := "project: shop\n" + line + "\n"
		hidden := HideSecrets(text)
		if strings.Contains(hidden, "SECRET") || CheckRestored("", hidden) == nil {
			t.Errorf("not hidden: %s", hidden)
		}
		if restored := RestoreSecrets(hidden, text); restored != text {
			t.Errorf("%s\ncame back as\n%s", text, restored)
		}
	}
	const plain = "source: postgres://me:${PASSWORD}@db:5432/shop\nmodels: [{cubes: [{description: 'See https://wiki.example.com:8080/sales', notify: {to: '${HOOK}'}}]}]\n"
	if hidden := HideSecrets(plain); hidden != plain {
		t.Errorf("nothing is secret in\n%s\nbut it became\n%s", plain, hidden)
	}
}

func TestASecretIsNotRestoredWhereItCouldBeRead(t *testing.T) {
	const original = "models: [{cubes: [{notify: {to: [https://hooks.example.com/SECRET]}}]}]"
	hidden := Privileged(HideSecrets(original))[0].Text
	for _, text := range []string{
		"models: [{cubes: [{description: HOOK}]}]",
		"models: [{cubes: [{description: see HOOK, notify: {to: [HOOK]}}]}]",
		"models: [{cubes: [{dimensions: &list [HOOK], notify: {to: *list}}]}]",
		"models: [{cubes: [{notify: {to: [&hook HOOK, *hook]}}]}] # HOOK",
	} {
		if restored := RestoreSecrets(strings.ReplaceAll(text, "HOOK", hidden), original); strings.Contains(restored, "SECRET") {
			t.Errorf("restored: %s", restored)
		}
	}
}

func TestPrivilegedEndsOnAliasesThatExpandForEver(t *testing.T) {
	bomb := "project: shop\nmodels: &a [*a, *a, *a, *a, *a, *a, *a, *a]\n"
	if len(Privileged(bomb)) == 0 {
		t.Error("a file that was not read to its end passed as harmless")
	}
}
