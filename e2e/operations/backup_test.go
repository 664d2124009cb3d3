package operations_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// elsewhere restores a backup into a new data directory, and serves that.
func (f fixture) elsewhere(backup string) *harness.Server {
	data := filepath.Join(f.t.TempDir(), "data")
	f.cli("restore", backup, "--data", data)
	return harness.Serve(f.t, harness.Config{Project: shop, Source: f.source, Data: data})
}

func TestABackupTakenDuringBuildsRestoresElsewhere(t *testing.T) {
	f := serve(t, shop)
	f.Query("CREATE USER ann PASSWORD 'hers'; GRANT query ON DATABASE shop TO ann")
	dir := t.TempDir()

	// One while a build is held up half way, and others while segments are replaced as fast as can be.
	unlock := f.lock("sales")
	held := f.begin("CALL cubist.refresh('daily')")
	f.cli("backup", filepath.Join(dir, "held"))
	unlock()
	harness.Refused(t, <-held, "")
	var building sync.WaitGroup
	stop := make(chan struct{})
	building.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
				harness.Refused(t, harness.Ask(f.URL, "CALL cubist.refresh('daily'); CALL cubist.merge('daily')"), "")
			}
		}
	})
	for _, name := range []string{"first", "second"} {
		f.cli("backup", filepath.Join(dir, name))
	}
	close(stop)
	building.Wait()

	for _, name := range []string{"held", "first", "second"} {
		restored := f.elsewhere(filepath.Join(dir, name))
		f.expectSource(restored, hit)
		same(t, harness.Query(t, restored.URLOf(harness.Login{User: "ann", Password: "hers"}), "SELECT state FROM cubist.cubes"), "[[ready]]")
		output, err := restored.CLI("verify")
		if err != nil {
			t.Errorf("%s: %s", name, output)
		}
		restored.Stop()
	}
	info, err := os.Stat(filepath.Join(dir, "held"))
	harness.Must(t, err)
	same(t, info.Mode(), "-rw-------")
}

func TestRestoreWhileServing(t *testing.T) {
	f := serve(t, shop)
	whole, catalog := filepath.Join(t.TempDir(), "whole"), filepath.Join(t.TempDir(), "catalog")
	f.cli("backup", whole)
	f.cli("backup", catalog, "--catalog-only")
	const buyers = "SELECT count(DISTINCT buyer) FROM sales JOIN store ON store_id = store.id"
	before := f.Query(hit, noSource)

	// The catalog alone brings back definitions and users, and leaves data that still fits.
	f.Query("CREATE USER later; CALL cubist.clone('daily', 'copy')")
	f.cli("restore", catalog, "--yes")
	same(t, f.Query("SELECT name, state FROM cubist.cubes"), "[[daily ready]]")
	same(t, f.Call(harness.Admin, "GET", "/api/v1/users/later", nil).Status, "404")
	same(t, f.elsewhere(catalog).Query("SELECT state FROM cubist.cubes"), "[[empty]]")

	// The cube's dictionary of buyers gets another history, which the backup's segments must not be read with.
	pgtest.Exec(t, f.source, "UPDATE sales SET buyer = 'other' || qty WHERE day >= '2024-03-01'")
	f.Query("CALL cubist.refresh('daily')")
	conn := f.connect()
	output, err := f.CLI("restore", whole)
	same(t, err != nil && strings.Contains(output, "nothing was changed"), "true")
	harness.Contains(t, f.cli("restore", whole, "--yes"), "Projects: shop")
	same(t, harness.Simple.AskOn(conn, "SET cubist.pushdown = off; "+hit).Rows, fmt.Sprint(before))
	f.Build()
	f.expectSource(f.Server, hit)
	f.expectSource(f.Server, buyers)

	f.Stop()
	f.cli("backup", whole)
	f.expectSource(f.elsewhere(whole), hit)
}

// rewrite gives a backup with each of its files changed, or for nil left out.
func rewrite(t *testing.T, backup []byte, change func(name *string, content []byte) []byte) []byte {
	decoder, err := zstd.NewReader(bytes.NewReader(backup))
	harness.Must(t, err)
	defer decoder.Close()
	var plain bytes.Buffer
	from, to := tar.NewReader(decoder), tar.NewWriter(&plain)
	for header, err := from.Next(); err == nil; header, err = from.Next() {
		content, err := io.ReadAll(from)
		harness.Must(t, err)
		if content = change(&header.Name, content); content != nil {
			harness.Must(t, to.WriteHeader(&tar.Header{Name: header.Name, Size: int64(len(content))}))
			_, err = to.Write(content)
			harness.Must(t, err)
		}
	}
	harness.Must(t, to.Close())
	encoder, err := zstd.NewWriter(nil)
	harness.Must(t, err)
	return encoder.EncodeAll(plain.Bytes(), nil)
}

func TestABadBackupChangesNothing(t *testing.T) {
	f := serve(t, shop)
	good := f.Call(harness.Admin, "GET", "/api/v1/backup", nil).Body
	replacing := func(old, with string) []byte {
		return rewrite(t, good, func(_ *string, content []byte) []byte { return bytes.Replace(content, []byte(old), []byte(with), 1) })
	}
	without := func(suffix string) []byte {
		return rewrite(t, good, func(name *string, content []byte) []byte {
			if strings.HasSuffix(*name, suffix) {
				return nil
			}
			return content
		})
	}
	flipped := bytes.Clone(good)
	flipped[len(flipped)-1] ^= 1 // in the checksum of the whole
	for _, c := range []struct {
		backup []byte
		cause  string
	}{
		{nil, "damaged or cut short"}, {good[:len(good)/2], "damaged or cut short"}, {good[:len(good)-1], "damaged or cut short"}, {flipped, "damaged"},
		{without(".segment"), "its file is missing"}, {without(".dictionary"), "dictionary"},
		{replacing("buyer700", "buyer701"), "damaged"},
		{replacing(`{"Format":1,"Release"`, `{"Format":2,"Release"`), "the backup has format 2"},
		{replacing(`"Catalog":{"Format":`, `"Catalog":{"Format":9`), "the catalog has format 9"},
		{replacing("${SOURCE_URL}", "${UNSET_NAME}"), "${UNSET_NAME} is not set"},
		{rewrite(t, good, func(name *string, content []byte) []byte {
			*name = strings.Replace(*name, "cubes/", "cubes/../../", 1)
			return content
		}), "not a cube's"},
	} {
		harness.Contains(t, string(f.Call(harness.Admin, "POST", "/api/v1/restore", append([]byte{}, c.backup...)).Body), c.cause)
		f.expectSource(f.Server, hit)
	}
}
