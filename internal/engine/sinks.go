package engine

import (
	"cmp"

	"tensorctl/internal/kernel"
	"tensorctl/internal/source"
)

// Fold runs a job whose results are summed up, not written. take is called as
// Sink.Take is. Where the tiles begin depends on the job alone, so a sum does not
// depend on the threads if take merges exactly. Progress counts the bytes read.
func (e Engine) Fold(job Job, take func(start int64, out [][]byte)) ([]kernel.Tally, error) {
	return e.run(job, unordered(func(start int64, out [][]byte) error {
		take(start, out)
		return nil
	}), job.Program.Inputs)
}

// Spool runs a job with one output into a temporary file, which the caller closes.
func (e Engine) Spool(job Job) (*source.TempFile, error) {
	spool, err := source.NewTempFile()
	if err != nil {
		return nil, err
	}
	size := int64(job.Program.Outputs[0].Size())
	if _, err := e.Run(job, unordered(func(start int64, out [][]byte) error { return spool.Put(out[0], start*size) })); err != nil {
		return nil, cmp.Or(err, spool.Close())
	}
	return spool, nil
}

// unordered is a sink that takes tiles in any order.
type unordered func(start int64, out [][]byte) error

func (take unordered) Take(start int64, out [][]byte) (func() error, error) {
	return nil, take(start, out)
}

func (unordered) Lead() int64  { return 0 }
func (unordered) Holds() int64 { return 0 }
