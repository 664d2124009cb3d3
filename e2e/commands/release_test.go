package commands_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
)

func TestArchive(t *testing.T) {
	u := newUser(t)
	version := strings.Fields(u.run("version"))[1]
	contains(t, harness.ReadFile(t, filepath.Join(harness.Root(), "CHANGELOG.md")), "\n## "+version+"\n")
	// Packing the real binary would take many seconds. The shell copies this one, since a file that this process has written
	// can be busy for as long as another test is between fork and exec.
	stand := u.write("stand-in", "#!/bin/sh\nexec '"+harness.Binary(t)+"' \"$@\"\n")
	unpack := exec.Command("bash", "-ec", `install "$1" cubist; "$0" cubist dist; cd dist; sha256sum --check SHA256SUMS; tar -xvzf cubist-$2-linux-*.tar.gz
		cd cubist-*/; ./cubist --version; bash -n completions/cubist.bash`, filepath.Join(harness.Root(), "scripts", "dist"), stand, version)
	unpack.Dir = u.dir
	output, err := unpack.CombinedOutput()
	if contains(t, string(output), ": OK", "cubist "+version, "project.schema.json", "docs/tutorial.md", "systemd/cubist.service"); err != nil {
		t.Error(err)
	}
}

func TestCompletion(t *testing.T) {
	u, _, _ := serveShop(t)
	contains(t, u.run("__complete", "build", ""), "daily\n")
	contains(t, u.run("__complete", "export", ""), "shop\n")
	contains(t, u.run("__complete", "serve", "a.yaml", ""), "yaml\n")
	harness.Lacks(t, u.run("__complete", "clone", "daily", ""), "daily")
}
