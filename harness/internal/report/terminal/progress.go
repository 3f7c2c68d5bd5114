// Package terminal shows runs on a terminal or in a pipe.
package terminal

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"kafkalab/harness/internal/base/text"
	"kafkalab/harness/internal/evidence/runfolder"
)

// Progress prints a line for each result. On a terminal it also keeps a live
// line for each running task, with its current step.
type Progress struct {
	planned int
	// live and total are nil in a pipe.
	live  *mpb.Progress
	total *mpb.Bar

	mu    sync.Mutex
	lines io.Writer
	style Style
	done  int
}

// NewProgress starts showing a run that is to have that many results.
func NewProgress(out *os.File, planned int) *Progress {
	p := &Progress{planned: planned, lines: out, style: StyleFor(out)}
	if isTerminal(out) {
		p.live = mpb.New(mpb.WithOutput(out), mpb.WithWidth(40))
		p.total = p.live.AddBar(0, mpb.BarRemoveOnComplete(), mpb.BarPriority(1<<30),
			mpb.AppendDecorators(decor.CountersNoUnit("%d of %d  "), decor.Elapsed(decor.ET_STYLE_GO)))
		p.total.SetTotal(int64(planned), false) // A total that is given at the start cannot be changed.
		p.lines = p.live
	}
	return p
}

func isTerminal(out *os.File) bool {
	return term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb"
}

// Begin shows a task until done is called.
func (p *Progress) Begin(title string) (step func(string), done func()) {
	if p.live == nil {
		return func(string) {}, func() {}
	}
	var current atomic.Value
	current.Store("")
	bar := p.live.New(0, mpb.NopStyle(), mpb.PrependDecorators(
		decor.Spinner(nil), decor.Name(" "+title, decor.WCSyncSpaceR),
		decor.Any(func(decor.Statistics) string { return current.Load().(string) })))
	return func(s string) { current.Store(s) }, func() { bar.Abort(true) }
}

// Result prints one attempt's outcome.
func (p *Progress) Result(r runfolder.Result, retried bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if retried {
		fmt.Fprintf(p.lines, "trying %s again, as it was inconclusive: %s\n", r.Title(), text.Plain(r.Reason))
		return
	}
	p.done++
	fmt.Fprintf(p.lines, "[%d/%d] %s %s %.1f s\n", p.done, p.planned, p.style.Outcome(r.Outcome), r.Title(), r.Seconds)
	if p.total != nil {
		p.total.Increment()
	}
}

// Extend adds one to the planned results.
func (p *Progress) Extend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.planned++; p.total != nil {
		p.total.SetTotal(int64(p.planned), false)
	}
}

// Note prints a line.
func (p *Progress) Note(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintln(p.lines, line)
}

// Close removes the live lines.
func (p *Progress) Close() {
	if p.live != nil {
		p.total.Abort(true)
		p.live.Wait()
	}
}
