package engine

import (
	"errors"
	"runtime"
	"sync"
	"time"
)

// scheduler hands numbered tasks to the workers in order. After a failure it starts no more
// tasks, but it lets earlier ones finish, so the failure that it keeps is the earliest.
type scheduler struct {
	mu      sync.Mutex
	changed sync.Cond
	next    int64 // the first task that no worker has claimed
	end     int64 // the first task that failed or does not exist
	err     error

	// Two stages run in the order of the tasks: reading streams, and committing. Either all tasks use a stage, or none.
	nextTurn, nextCommit int64
	commits              map[int64]func() error // those that wait for an earlier one
}

// task is one numbered piece of work.
type task struct {
	scheduler *scheduler
	index     int64
}

var errAbandoned = errors.New("an earlier task failed")

// Processors returns how many CPUs the process may use.
var Processors = sync.OnceValue(func() int { return runtime.GOMAXPROCS(0) })

// addIdleProcessor raises GOMAXPROCS by one. If no processor is idle, Go hands a worker's
// processor to another thread during each write, which costs a tenth of the time.
var addIdleProcessor = sync.OnceFunc(func() { runtime.GOMAXPROCS(Processors() + 1) })

// Parallel starts n tasks in order on so many workers, of which the calling goroutine is the first.
// After a failure it starts no more, and of several failures it returns the earliest.
func Parallel(workers int, n int64, do func(worker int, task int64) error) error {
	return schedule(workers, n, func(worker int, t task) {
		if err := do(worker, t.index); err != nil {
			t.fail(err)
		}
	})
}

// parallel is Parallel for a job's workers, whose tasks may have commits.
func (r *run) parallel(n int64, do func(*worker, task) error) error {
	return schedule(len(r.workers), n, func(worker int, t task) {
		w := &r.workers[worker]
		if err := do(w, t); err != nil {
			t.fail(err)
		}
		// Wait for a free buffer before claiming a tile: commits are ordered, so blocking later would stall every worker.
		w.awaitFreeOutputs(r.hints.NonBlocking)
	})
}

func schedule(workers int, n int64, do func(worker int, t task)) error {
	s := &scheduler{end: n, commits: map[int64]func() error{}}
	s.changed.L = &s.mu
	work := func(worker int) {
		for t, ok := s.claim(); ok; t, ok = s.claim() {
			do(worker, t)
		}
	}
	var others sync.WaitGroup
	for worker := 1; int64(worker) < min(n, int64(workers)); worker++ {
		addIdleProcessor()
		others.Go(func() { work(worker) })
	}
	work(0)
	others.Wait()
	return s.err
}

func (s *scheduler) claim() (_ task, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := task{s, s.next}
	s.next++
	return t, t.index < s.end
}

func (t task) fail(err error) {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.index < s.end {
		s.end = t.index
		s.err = err
		s.changed.Broadcast()
	}
}

// await blocks until a stage's counter has reached index. It fails if t or an earlier task has failed.
func (t task) await(counter *int64, index int64) error {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	for *counter < index && t.index < s.end {
		s.changed.Wait()
	}
	if t.index >= s.end {
		return errAbandoned
	}
	return nil
}

// inTurn calls do when every earlier task has had its turn.
func (t task) inTurn(do func() error) error {
	s := t.scheduler
	if err := t.await(&s.nextTurn, t.index); err != nil {
		return err
	}
	if err := do(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nextTurn++
	s.changed.Broadcast()
	return nil
}

// submit queues a task's commit, and runs all the commits that are due. It never waits for an earlier
// task, because to sleep and wake takes as long as a task does. That task's worker runs this commit too.
func (t task) submit(commit func() error) {
	s := t.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commits[t.index] = commit
	for s.commits[s.nextCommit] != nil {
		due := task{s, s.nextCommit}
		commit := s.commits[due.index]
		delete(s.commits, due.index)
		s.mu.Unlock()
		err := commit()
		if err != nil {
			due.fail(err)
		}
		s.mu.Lock()
		if err == nil {
			s.nextCommit++
			s.changed.Broadcast()
		}
	}
}

// committed reports whether a task's commit has run. It is true of the zero task.
func (t task) committed() bool {
	s := t.scheduler
	if s == nil {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.nextCommit > t.index
}

// awaitCommit returns when the task is committed or abandoned. It spins for a time before it sleeps.
func (t task) awaitCommit(spin time.Duration) {
	start := time.Now()
	for !t.committed() {
		if time.Since(start) >= spin {
			_ = t.await(&t.scheduler.nextCommit, t.index+1) // the scheduler keeps the cause
			return
		}
		runtime.Gosched()
	}
}
