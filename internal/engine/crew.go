package engine

import (
	"errors"
	"sync"
)

// crew hands numbered tasks to workers in order. After a failure it starts no
// more, but lets earlier tasks finish, so the failure it keeps is the earliest.
type crew struct {
	mu      sync.Mutex
	changed sync.Cond
	next    int64
	end     int64 // the first task that failed or does not exist
	err     error
}

// task is one numbered piece of a crew's work.
type task struct {
	crew  *crew
	index int64
}

// turnstile lets the tasks of one crew through one at a time, in order. Every
// task must pass it, or none.
type turnstile struct{ next int64 }

var errAbandoned = errors.New("an earlier task failed")

// each does n tasks on the run's workers.
func (r *run) each(n int64, do func(*worker, task) error) error {
	c := &crew{end: n}
	c.changed.L = &c.mu
	work := func(w *worker) {
		for t, ok := c.claim(); ok; t, ok = c.claim() {
			if err := do(w, t); err != nil {
				t.fail(err)
			}
		}
	}
	var helpers sync.WaitGroup
	for i := int64(1); i < min(n, int64(len(r.workers))); i++ {
		helpers.Go(func() { work(&r.workers[i]) })
	}
	work(&r.workers[0])
	helpers.Wait()
	return c.err
}

func (c *crew) claim() (task, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next++
	return task{c, c.next - 1}, c.next <= c.end
}

func (t task) fail(err error) {
	c := t.crew
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.index < c.end {
		c.end, c.err = t.index, err
		c.changed.Broadcast()
	}
}

// pass calls do when every earlier task has passed the gate.
func (t task) pass(gate *turnstile, do func() error) error {
	c := t.crew
	c.mu.Lock()
	for gate.next != t.index && t.index < c.end {
		c.changed.Wait()
	}
	abandoned := t.index >= c.end
	c.mu.Unlock()
	if abandoned {
		return errAbandoned
	}
	if err := do(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	gate.next++
	c.changed.Broadcast()
	return nil
}
