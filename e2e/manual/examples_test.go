package manual_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// TestExamplesRun follows each page as a reader would, on the tutorial's tables.
func TestExamplesRun(t *testing.T) {
	pages := readPages(t)
	for path, p := range pages {
		has := func(tag string) bool {
			return slices.ContainsFunc(p.blocks, func(b block) bool { return b.tag == tag })
		}
		if !has("run") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			r := newReader(t)
			if !strings.Contains(fmt.Sprint(p.blocks), "tutorial/shop.sql") {
				r.shell(`psql -q "$SOURCE_URL" -f examples/tutorial/shop.sql`)
			}
			if !has("start") {
				r.follow(pages["docs/modelling.md"].blocks[0], block{"sh", "start", "cubist serve shop.yaml"},
					block{"sh", "run", "cubist build daily; export CUBIST_TOKEN=$(cubist tokens create manual)"})
			}
			r.follow(p.blocks...)
		})
	}
}

// reader is someone in a folder of their own, whose shell keeps its variables from one block to the next.
type reader struct {
	t        *testing.T
	dir      string
	env      []string
	http     string
	localise *strings.Replacer // from the manual's addresses to this reader's
	printed  string            // by the last block that ran
}

func newReader(t *testing.T) *reader {
	r := &reader{t: t, dir: t.TempDir(), http: harness.FreeAddress(t)}
	harness.Must(t, os.Symlink(harness.Binary(t), filepath.Join(r.dir, "cubist")))
	harness.Must(t, os.Symlink(filepath.Join(harness.Root(), "examples"), filepath.Join(r.dir, "examples")))
	source, sql := pgtest.Database(t, ""), harness.FreeAddress(t)
	r.localise = strings.NewReplacer("postgres://localhost/shop", "'"+source+"'", "127.0.0.1:5433", sql, "127.0.0.1:7070", r.http)
	r.env = append(harness.Environment(), "PATH="+r.dir+":"+os.Getenv("PATH"), "PSQLRC=/dev/null", "LC_ALL=C.UTF-8", "SOURCE_URL="+source,
		"CUBIST_LISTEN="+sql, "CUBIST_HTTP="+r.http, "CUBIST_ADMIN_PASSWORD=choose-one", "SHOP=postgres://admin:choose-one@"+sql+"/shop")
	r.write("variables", "")
	return r
}

func (r *reader) follow(blocks ...block) {
	for _, b := range blocks {
		switch name, isFile := strings.CutPrefix(b.tag, "file="); {
		case b.tag == "":
		case isFile:
			r.write(name, b.text)
		case b.tag == "start":
			r.start(b.text)
		case b.tag == "run" && b.language == "sql":
			r.write("block.sql", b.text)
			r.shell(`psql "$SHOP" -v ON_ERROR_STOP=1 -f block.sql`)
		case b.tag == "run":
			r.shell(b.text)
		case b.tag == "output":
			r.expect(b.text)
		default:
			r.t.Fatalf("unknown tag %q", b.tag)
		}
	}
}

func (r *reader) write(name, text string) {
	harness.Must(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

func (r *reader) command(script string) *exec.Cmd {
	command := exec.Command("bash", "-e", "-o", "pipefail", "-c", ". ./variables\n"+r.localise.Replace(script))
	command.Dir, command.Env = r.dir, r.env
	return command
}

func (r *reader) shell(script string) {
	output, err := r.command(script + "\nexport -p >variables").CombinedOutput()
	if r.printed = string(output); err != nil {
		r.t.Fatalf("%s\n%v:\n%s", script, err, output)
	}
}

// start runs a server in the background, and waits until it is ready.
func (r *reader) start(script string) {
	log, err := os.Create(filepath.Join(r.dir, "server.log"))
	harness.Must(r.t, err)
	defer log.Close()
	server, ended := r.command("exec env "+strings.TrimSuffix(script, " &\n")), make(chan struct{})
	server.Stdout, server.Stderr = log, log
	harness.Must(r.t, server.Start())
	go func() { _ = server.Wait(); close(ended) }()
	r.t.Cleanup(func() { _ = server.Process.Signal(syscall.SIGKILL); <-ended })
	harness.Await(r.t, "the server is ready", func() bool {
		select {
		case <-ended:
			r.t.Fatalf("%s\nended:\n%s", script, harness.ReadFile(r.t, log.Name()))
		default:
		}
		response, err := harness.Client.Get("http://" + r.http + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
}

// expect looks for the lines in what was printed, in order. Spaces do not count, and ... stands for anything.
func (r *reader) expect(lines string) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	var parts []string
	for line := range strings.Lines(strings.ReplaceAll(lines, "...", "\n")) {
		parts = append(parts, regexp.QuoteMeta(squeeze(line)))
	}
	if !regexp.MustCompile(strings.Join(parts, ".*")).MatchString(squeeze(r.printed)) {
		r.t.Errorf("the manual shows:\n%s\nbut this was printed:\n%s", lines, r.printed)
	}
}
