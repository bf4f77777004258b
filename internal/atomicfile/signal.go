package atomicfile

import (
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// unfinished is global because signals are.
var unfinished = registry{names: map[string]bool{}}

// registry is the hidden files that must not outlive the process. They are
// made and unmade under its lock, so that a signal finds none halfway.
type registry struct {
	mu    sync.Mutex
	names map[string]bool

	batch  sync.Mutex  // held while several files appear
	ending atomic.Bool // a signal has come
}

// deferSignals keeps a signal from ending the process until resume is called.
func (r *registry) deferSignals() (resume func()) {
	r.batch.Lock()
	r.mu.Lock() // which waits for CleanUpOnSignals
	defer r.mu.Unlock()
	return func() {
		if r.batch.Unlock(); r.ending.Load() {
			select {} // or the process might exit first, as if there had been none
		}
	}
}

func (r *registry) add(name string, create func(string) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := create(name)
	if err == nil {
		r.names[name] = true
	}
	return err
}

func (r *registry) remove(name string, dispose func(string) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := dispose(name)
	if err == nil {
		delete(r.names, name)
	}
	return err
}

// CleanUpOnSignals makes the signals that end a process remove unfinished files
// first, and end it without the Go runtime's stack dump. Call it once.
func CleanUpOnSignals() {
	// Asking for signals takes a tenth of a short run, so only a hidden file waits for that.
	unfinished.mu.Lock()
	go func() {
		caught := make(chan os.Signal, 1)
		for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGTERM} {
			if !signal.Ignored(s) {
				signal.Notify(caught, s)
			}
		}
		unfinished.mu.Unlock()

		s := (<-caught).(syscall.Signal)
		unfinished.ending.Store(true)
		unfinished.batch.Lock() // both for good
		unfinished.mu.Lock()
		for name := range unfinished.names {
			_ = os.Remove(name)
		}
		// Dying of the signal itself is what tells a shell to stop its script.
		if dumps := s == syscall.SIGQUIT || s == syscall.SIGABRT; !dumps {
			signal.Reset(s)
			if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(s) == nil {
				time.Sleep(time.Second)
			}
		}
		os.Exit(128 + int(s))
	}()
}
