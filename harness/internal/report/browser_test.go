package report

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kafkalab/harness/check"
	"kafkalab/harness/internal/evidence/runfolder"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// browser is one tab of headless Chromium, and all that it has complained of or asked for.
type browser struct {
	ctx                  context.Context
	mu                   sync.Mutex
	complaints, requests []string
}

func newBrowser(t *testing.T) *browser {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path == "" {
			path, _ = exec.LookPath(name)
		}
	}
	if path == "" && os.Getenv("CI") == "" {
		t.Skip("needs chromium on PATH")
	}
	require.NotEmpty(t, path, "CI must have chromium on PATH")

	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := &browser{ctx: ctx}
	require.NoError(t, chromedp.Listen(ctx, b.hear))
	return b
}

func (b *browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *log.EventEntryAdded:
		b.complaints = append(b.complaints, e.Entry.Text)
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, fmt.Sprintf("%s %+v", e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, fmt.Sprintf("console.%s", e.Type))
	}
}

// heard returns, and forgets, what came since it was last called.
func (b *browser) heard() (complaints, requests []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	complaints, requests, b.complaints, b.requests = b.complaints, b.requests, nil, nil
	return complaints, slices.DeleteFunc(requests, func(url string) bool { return strings.HasPrefix(url, "data:") })
}

func (b *browser) prefer(t *testing.T, scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(t, err)
}

// view is what a reader has seen after scrolling through a page.
type view struct {
	Charts int
	// Empty names each series that has nothing inside its chart.
	Empty      []string
	Overflow   int
	Background string
	Injected   bool
}

// scrollThrough waits for each chart to be drawn in the page's present colours, and points at it.
const scrollThrough = `(async () => {
  const empty = [], canvases = document.querySelectorAll("canvas");
  const plainPasses = document.querySelector("#filters [type=checkbox]");
  if (plainPasses && !plainPasses.checked) plainPasses.click();
  for (const details of document.querySelectorAll("details")) details.open = true;
  for (const canvas of canvases) {
    canvas.scrollIntoView();
    const ink = getComputedStyle(document.documentElement).getPropertyValue("--text").trim();
    for (const until = Date.now() + 20000; Chart.getChart(canvas)?.options.plugins.legend.labels.color !== ink; ) {
      if (Date.now() > until) throw new Error(canvas.ariaLabel + " was never drawn");
      await new Promise(requestAnimationFrame);
    }
    const chart = Chart.getChart(canvas);
    chart.data.datasets.forEach((series, datasetIndex) => {
      const inside = (element) => chart.isPointInArea(element.getCenterPoint());
      if (!chart.getDatasetMeta(datasetIndex).data.some(inside)) empty.push(canvas.ariaLabel + ": " + series.label);
      chart.tooltip.setActiveElements([{ datasetIndex, index: 0 }], {});
      if (!chart.tooltip.body.length) empty.push(canvas.ariaLabel + ": the tooltip of " + series.label);
    });
  }
  return {
    Charts: canvases.length, Empty: empty, Background: getComputedStyle(document.body).backgroundColor,
    Overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth, Injected: Boolean(document.getElementById("pwned")),
  };
})()`

func TestInABrowser(t *testing.T) {
	b := newBrowser(t)
	kafka, hostile := realRun(t), hostileRun(t)
	require.NoError(t, Write(kafka))
	require.NoError(t, Write(hostile))
	trend := filepath.Join(t.TempDir(), "trend.html")
	require.NoError(t, WriteTrend(trend, []string{kafka.Dir, hostile.Dir}))

	for name, path := range map[string]string{"real": kafka.Path(HTMLFile), "hostile": hostile.Path(HTMLFile), "trend": trend} {
		t.Run(name, func(t *testing.T) {
			b.prefer(t, "light")
			require.NoError(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(1200, 900), chromedp.Navigate("file://"+path)))
			look := func() view {
				seen, err := chromedp.Run(b.ctx, chromedp.Evaluate[view](scrollThrough, chromedp.EvalAwaitPromise))
				require.NoError(t, err)
				require.Positive(t, seen.Charts)
				require.Equal(t, view{Charts: strings.Count(read(t, path), "<canvas role"), Empty: []string{}, Background: seen.Background}, seen)
				return seen
			}
			light := look()
			require.NoError(t, chromedp.Do(b.ctx, chromedp.EmulateViewport(380, 800)))
			b.prefer(t, "dark")
			require.NotEqual(t, light.Background, look().Background)

			complaints, requests := b.heard()
			require.Empty(t, complaints)
			require.Equal(t, []string{"file://" + path}, requests)
		})
	}
}

func TestTheOverviewFoldsPlainPassesAndCanBeFiltered(t *testing.T) {
	found := result("a/finding", check.Pass)
	found.Found(check.Lost, 1, check.BlameClient, "One is lost.")
	other := result("a/differs", check.Pass)
	other.Client, other.Reason, found.Reason = "librdkafka", "", ""
	other.Fact("order", "reversed")
	plain := func(name string) runfolder.Result {
		r := result(name, check.Pass)
		r.Reason = ""
		return r
	}
	folder := finished(t, plain("a/plain"), plain("b/plain"), plain("a/differs"), other, found, result("b/fails", check.Fail))
	require.NoError(t, Write(folder))
	b := newBrowser(t)
	require.NoError(t, chromedp.Do(b.ctx, chromedp.Navigate("file://"+folder.Path(HTMLFile))))
	shownAfter := func(script string) string {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script+
			`; [...document.querySelectorAll("tr[data-section]")].filter((row) => row.checkVisibility()).map((row) => row.cells[0].textContent).sort().join()`))
		require.NoError(t, err)
		return shown
	}
	require.Equal(t, "a/differs clients differ,a/finding,b/fails", strings.ReplaceAll(shownAfter(""), "? ", ""))
	require.Equal(t, "b/fails,b/plain", shownAfter(`document.querySelector("#filters input").value = "B/"; filters.dispatchEvent(new Event("input"))`))
	for _, name := range []string{HTMLFile, "report.md"} {
		page := read(t, folder.Path(name))
		require.Less(t, strings.Index(page, "One is lost."), strings.Index(page, "b/fails"), "findings come first in %s", name)
		require.Contains(t, page, "One is lost.")
	}
}
