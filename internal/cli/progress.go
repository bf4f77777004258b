package cli

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"tensorctl/internal/engine"
	"tensorctl/internal/stdio"
)

const (
	progressDelay    = time.Second
	progressInterval = 100 * time.Millisecond
)

// progressBar shows a job's progress until it is stopped. A nil one shows nothing.
type progressBar struct {
	once          sync.Once
	done, cleared chan struct{}
}

// startProgressBar returns nil unless w is a terminal.
func startProgressBar(w io.Writer, progress *engine.Progress) *progressBar {
	if !stdio.IsTerminal(w) {
		return nil
	}
	b := &progressBar{done: make(chan struct{}), cleared: make(chan struct{})}
	go b.draw(w, progress)
	return b
}

// draw ignores the bar's errors: a job does not fail for want of one.
func (b *progressBar) draw(w io.Writer, progress *engine.Progress) {
	defer close(b.cleared)
	if !b.sleep(progressDelay) {
		return
	}
	bar := progressbar.NewOptions64(max(progress.Total.Load(), 1),
		progressbar.OptionSetWriter(w),
		progressbar.OptionSetWidth(max(min(stdio.Width(w)-60, 40), 1)),
		progressbar.OptionShowBytes(true),
		progressbar.OptionUseIECUnits(true),
		progressbar.OptionShowCount(),
		progressbar.OptionUseANSICodes(true),
	)
	for {
		// The total grows when an input turns out to need spooling.
		done, total := progress.Done.Load(), max(progress.Total.Load(), 1)
		if total != bar.GetMax64() {
			bar.ChangeMax64(total)
		}
		_ = bar.Set64(min(done, total-1))
		if !b.sleep(progressInterval) {
			_ = bar.Clear()
			return
		}
	}
}

// sleep reports whether the bar is still wanted after the pause.
func (b *progressBar) sleep(pause time.Duration) bool {
	select {
	case <-b.done:
		return false
	case <-time.After(pause):
		return true
	}
}

// stop returns once the bar is off the screen.
func (b *progressBar) stop() {
	if b != nil {
		b.once.Do(func() { close(b.done) })
		<-b.cleared
	}
}
