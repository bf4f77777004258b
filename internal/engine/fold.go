package engine

import "tensorctl/internal/kernel"

// Fold runs a job whose results are summed up, not written. take is called as
// Sink.Take is. Where the tiles begin depends on the job alone, so a sum does not
// depend on the threads if take merges exactly. Progress counts the bytes read.
func (e Engine) Fold(job Job, take func(start int64, out [][]byte)) ([]kernel.Tally, error) {
	return e.run(job, folding(take), job.Program.Inputs)
}

type folding func(start int64, out [][]byte)

func (take folding) Take(start int64, out [][]byte) (func() error, error) {
	take(start, out)
	return nil, nil
}

func (folding) Lead() int64  { return 0 }
func (folding) Holds() int64 { return 0 }
