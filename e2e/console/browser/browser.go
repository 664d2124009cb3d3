// Package browser owns the driving of Chromium, for the console's tests and benchmarks.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	chromium "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/cubist-db/cubist/e2e/harness"
)

const patience = time.Minute

// Browser is a Chromium with one tab. Any error in its console fails the test.
type Browser struct {
	t    testing.TB
	ctx  context.Context
	base string

	mu     sync.Mutex
	errors []string
}

// Open starts a browser for the server at base.
func Open(t testing.TB, base string) *Browser {
	t.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.WindowSize(1360, 900), chromedp.WSURLReadTimeout(patience))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium has none for root
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	b, messages, read := &Browser{t: t, ctx: ctx, base: base}, chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == "error" || message.Type == chromedp.ConsoleException {
				b.mu.Lock()
				b.errors = append(b.errors, message.Text+" at "+message.URL)
				b.mu.Unlock()
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stop()
		<-read
		for _, text := range b.errors {
			t.Errorf("the browser's console has: %s", text)
		}
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("cannot start Chromium, which `scripts/require browser` installs: %v", err)
	}
	return b
}

func (b *Browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	harness.Must(b.t, chromedp.Do(ctx, steps...))
}

// Go loads a page.
func (b *Browser) Go(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
}

// LogIn goes through the login page, which a visitor of the root is sent to.
func (b *Browser) LogIn(name, password string) {
	b.t.Helper()
	b.Go("/")
	b.Type("[name=name]", name)
	b.Type("[name=password]", password+"\r")
	b.See("nav.side", name)
}

// Resize sets the size of the page.
func (b *Browser) Resize(width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height))
}

// Eval gives the value of some JavaScript.
func Eval[T any](b *Browser, script string) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	harness.Must(b.t, err)
	return result
}

// Quote writes text as JavaScript.
func Quote(text string) string {
	quoted, _ := json.Marshal(text) // any string can be written
	return string(quoted)
}

// await waits, across loads of pages, until some JavaScript gives a place. The script has found, the first visible
// element that matches the selector and holds the text.
func (b *Browser) await(selector, text, script string) (place []float64) {
	b.t.Helper()
	script = fmt.Sprintf(`(() => {
		if (document.readyState !== "complete") return [];
		const found = [...document.querySelectorAll(%s)].find(e => e.checkVisibility() && e.textContent.includes(%s));
		%s
	})()`, Quote(selector), Quote(text), script)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		// It fails while a page gives way to the next.
		if place, _ = chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](script)); len(place) > 0 {
			return place
		}
	}
	b.t.Fatalf("waited in vain on %s with %q; the page has:\n%s", selector, text, strings.Join(strings.Fields(Eval[string](b, "document.body.innerText")), " "))
	return nil
}

// See waits for a visible element that holds some text.
func (b *Browser) See(selector, text string) {
	b.t.Helper()
	b.await(selector, text, "return found ? [0] : []")
}

// SeeNo waits until no such element is visible.
func (b *Browser) SeeNo(selector, text string) {
	b.t.Helper()
	b.await(selector, text, "return found ? [] : [0]")
}

// Click presses the mouse on an element that holds some text, once the designer is at rest and nothing covers it.
func (b *Browser) Click(selector, text string) {
	b.t.Helper()
	place := b.await(selector, text, `
		if (!found || found.closest("#design[aria-busy]")) return [];
		found.scrollIntoView({block: "center"});
		const box = found.getBoundingClientRect(), place = [box.x + box.width / 2, box.y + box.height / 2];
		return found.contains(document.elementFromPoint(...place)) ? place : []`)
	b.do(chromedp.MouseClickXY(place[0], place[1]))
}

// Download clicks, and gives the content of the file that arrives.
func (b *Browser) Download(selector, text, name string) string {
	b.t.Helper()
	dir := b.t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, chromium.SetDownloadBehavior, chromium.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir})
	harness.Must(b.t, err)
	b.Click(selector, text)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if data, _ := os.ReadFile(filepath.Join(dir, name)); len(data) > 0 {
			return string(data)
		}
	}
	b.t.Fatalf("%s does not arrive", name)
	return ""
}

// Type replaces what a field holds, key by key.
func (b *Browser) Type(selector, keys string) {
	b.t.Helper()
	b.await(selector, "", `if (!found || found.closest("#design[aria-busy]")) return []; found.focus(); found.select(); return [0]`)
	b.do(chromedp.KeyEvent(keys))
}

// Set gives a field a value at once, as pasting or choosing does.
func (b *Browser) Set(selector, value string) {
	b.t.Helper()
	b.await(selector, "", `
		if (!found || found.closest("#design[aria-busy]")) return [];
		found.value = `+Quote(value)+`;
		for (const type of ["input", "change"]) found.dispatchEvent(new Event(type, {bubbles: true}));
		return [0]`)
}
