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
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/cubist-db/cubist/e2e/harness"
)

const patience = 3 * time.Minute

// witness runs first in each page. It notes what is too brief to wait for: that the page is giving way, and its toasts.
const witness = `
	window.witness = {leaving: false, toasts: []};
	navigation.addEventListener("navigate", event => witness.leaving ||= !event.destination.sameDocument && event.downloadRequest === null);
	new MutationObserver(changes => witness.toasts.push(...changes.filter(c => c.target.id === "toast").map(c => c.target.textContent)))
		.observe(document, {childList: true, subtree: true})`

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
	_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: witness})
	harness.Must(t, err)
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
	b.await("*", "", "return true")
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

// await waits, across loads of pages, until the page is at rest and some JavaScript gives true. The script has found, the
// first visible element that matches the selector and holds the text.
func (b *Browser) await(selector, text, script string) {
	b.t.Helper()
	script = fmt.Sprintf(`(() => {
		if (document.readyState !== "complete" || window.witness?.leaving || document.querySelector("button[aria-busy], form[aria-busy]")) return false;
		const found = [...document.querySelectorAll(%s)].find(e => e.checkVisibility() && e.textContent.includes(%s));
		%s
	})()`, Quote(selector), Quote(text), script)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		// It fails while a page gives way to the next.
		if done, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](script)); done {
			return
		}
	}
	b.t.Fatalf("waited in vain on %s with %q; the page has:\n%s", selector, text, strings.Join(strings.Fields(Eval[string](b, "document.body.innerText")), " "))
}

// See waits for a visible element that holds some text.
func (b *Browser) See(selector, text string) {
	b.t.Helper()
	b.await(selector, text, "return !!found")
}

// SeeNo waits until no such element is visible.
func (b *Browser) SeeNo(selector, text string) {
	b.t.Helper()
	b.await(selector, text, "return !found")
}

// Told waits until this page has had a toast with some text.
func (b *Browser) Told(text string) {
	b.t.Helper()
	b.await("#toast", text, "return witness.toasts.some(toast => toast.includes("+Quote(text)+"))")
}

// Click clicks an element that holds some text, once a mouse could. Looking and clicking are one step, since a live page may
// move between two.
func (b *Browser) Click(selector, text string) {
	b.t.Helper()
	b.await(selector, text, `
		if (!found) return false;
		found.scrollIntoView({block: "center"});
		const box = found.getBoundingClientRect();
		if (!found.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
		found.focus();
		found.click();
		return true`)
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
	b.await(selector, "", "found?.focus(); found?.select(); return !!found")
	b.do(chromedp.KeyEvent(keys))
}

// Set gives a field a value at once, as pasting or choosing does.
func (b *Browser) Set(selector, value string) {
	b.t.Helper()
	b.await(selector, "", `
		if (!found) return false;
		found.value = `+Quote(value)+`;
		for (const type of ["input", "change"]) found.dispatchEvent(new Event(type, {bubbles: true}));
		return true`)
}
