//go:build lab

package reports

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/rocevet/rocevet/internal/change/tuning"
	"github.com/rocevet/rocevet/rules"
)

// browser is one tab of headless Chromium, which can resolve no name.
type browser struct {
	*testing.T
	ctx context.Context

	lock       sync.Mutex
	complaints []string // console output, exceptions and requests
}

func startBrowser(t *testing.T) *browser {
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 5*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	b := &browser{T: t, ctx: ctx}
	check(t, chromedp.Listen(ctx, func(event any) {
		b.lock.Lock()
		defer b.lock.Unlock()
		switch event := event.(type) {
		case *runtime.EventConsoleAPICalled:
			b.complaints = append(b.complaints, "console "+event.Type.String())
		case *runtime.EventExceptionThrown:
			b.complaints = append(b.complaints, event.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			b.complaints = append(b.complaints, event.Entry.Text)
		case *network.EventRequestWillBeSent:
			if event.Type != network.ResourceTypeDocument || !strings.HasPrefix(event.Request.URL, "file:") {
				b.complaints = append(b.complaints, "request "+event.Request.URL)
			}
		}
	}))
	return b
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	check(b.T, chromedp.Do(b.ctx, actions...))
}

func (b *browser) open(page string) {
	file := filepath.Join(b.TempDir(), "report.html")
	check(b.T, os.WriteFile(file, []byte(page), 0o644))
	b.do(chromedp.Navigate("file://" + file))
}

func (b *browser) evaluate(expression string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	check(b.T, err)
	return value
}

func (b *browser) expect(expression, want string) {
	b.Helper()
	if got := b.evaluate(expression); got != want {
		b.Errorf("%s is %q, want %q", expression, got, want)
	}
}

func (b *browser) choose(id, value string) {
	b.evaluate(fmt.Sprintf(`byId(%q).value = %q, byId("filters").dispatchEvent(new Event("input"))`, id, value))
}

func (b *browser) takeComplaints() []string {
	b.evaluate("0") // events that came before its answer have been delivered
	b.lock.Lock()
	defer b.lock.Unlock()
	taken := b.complaints
	b.complaints = nil
	return taken
}

// look checks that the page fits a laptop and a phone, and is dark when asked.
// With SCREENSHOTS set to a folder, it saves a picture of each.
func (b *browser) look(name string) {
	for _, view := range []struct {
		name, scheme, background string
		width, height            int64
	}{{"phone", "dark", "rgb(20, 24, 29)", 390, 844}, {"laptop", "light", "rgb(255, 255, 255)", 1280, 800}} {
		b.do(chromedp.EmulateViewport(view.width, view.height))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: view.scheme}}})
		check(b.T, err)
		b.expect("document.documentElement.scrollWidth <= innerWidth", "true")
		b.expect("getComputedStyle(document.body).backgroundColor", view.background)
		if folder := os.Getenv("SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			check(b.T, err)
			check(b.T, os.WriteFile(filepath.Join(folder, name+"-"+view.name+".png"), picture, 0o644))
		}
	}
}

const (
	shownRows    = `byId("rows").childElementCount`
	shownDevices = `[...new Set([...byId("rows").rows].map(row => row.cells[2].textContent.split(" ")[0]))]`
	visibleCards = `[...document.querySelectorAll("[id^=cause-]:not([hidden]) h3")].map(h => h.textContent.split(":")[0])`
)

func TestLabRunbookInChromium(t *testing.T) {
	b := startBrowser(t)
	b.open(`<img src="http://127.0.0.1:1/"><script>missing()</script>`)
	if heard := fmt.Sprint(b.takeComplaints()); !strings.Contains(heard, "request http") || !strings.Contains(heard, "missing") {
		t.Fatalf("the test does not hear requests and errors: %s", heard)
	}

	report := reportOn(t, demoModel(t))
	b.open(written(t, report, HTML))
	b.look("demo")
	b.expect(`document.querySelector(".first").getBoundingClientRect().bottom < innerHeight`, "true")
	b.do(chromedp.SendKeys(chromedp.CSS("#device"), "LEAF2"))
	b.expect(visibleCards, "qos/trust,pfc/headroom")
	b.choose("rule", "pfc/headroom")
	b.expect(`byId("rows").rows[0].cells[2].textContent + " " + byId("matches").value`, "leaf2 Ethernet8 1 of 12 findings")
	b.choose("status", "unknown")
	b.expect(shownRows, "0")
	b.do(chromedp.Click(chromedp.CSS(`a[href="#cause-1"]`)))
	b.expect(visibleCards, "net/mtu")
	b.expect(`dispatchEvent(new Event("beforeprint")) && byId("commands-0").open`, "true")

	var plan strings.Builder
	check(t, tuning.Tune(report.Model, report.Profile, tuning.Options{}).Runbook().WriteHTML(&plan))
	b.open(plan.String())
	b.look("plan")
	b.expect(`document.querySelector("h1").textContent`, "CHANGES PLANNED")

	b.open(written(t, hostileReport(t), HTML))
	b.choose("device", "spine2")
	b.expect(`byId("rows").textContent.includes("spine2</script><img") && document.images.length`, "0")

	large := largeReport(t)
	b.open(written(t, large, HTML))
	b.look("large")
	large.Profile.RoCE.Priority = 5 // now every port fails
	large.Result = rules.Judge(large.Model, large.Profile, rules.Options{})
	b.open(written(t, large, HTML))
	b.expect(shownRows, "200")
	b.do(chromedp.SendKeys(chromedp.CSS("#device"), "node9999"))
	b.expect(shownDevices, "node9999")
	b.choose("device", "node99")
	b.expect(shownDevices, "node99")
	b.choose("device", "")
	b.do(chromedp.Click(chromedp.CSS("#more")))
	b.expect(shownRows, "400")

	if heard := b.takeComplaints(); len(heard) > 0 {
		t.Errorf("the pages caused: %q", heard)
	}
}
