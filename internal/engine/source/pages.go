package source

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"unsafe"

	"tensorctl/internal/sys/pages"
	"tensorctl/internal/tensor"
)

const (
	// minMappedBytes is the size under which reading is as quick as mapping.
	minMappedBytes = 2 << 20
	// maxResidentBytes is how much of a file normally stays resident.
	// It is no smaller because dropping the pages interrupts every core.
	maxResidentBytes = 8 << 20
	// maxSpread is how many times its own bytes a view may span, to be read in place. Each drop costs as much as a read of a tile.
	maxSpread = 16
)

// Pages is a part of a file that is mapped, of which only what was read lately stays resident.
type Pages struct {
	file   *os.File
	extent Extent
	bytes  []byte // whole pages of the file, from the offset start
	start  int64

	mu       sync.Mutex
	busy     int64 // the bytes that goroutines are reading at once
	from, to int64 // the part of the file that has been asked for since the pages were dropped
}

// mapPages maps the bytes of an extent between two offsets, or returns nil.
func mapPages(extent Extent, from, to int64) *Pages {
	handle, _ := extent.reader.(*Handle)
	if handle == nil || !handle.IsOpen() {
		return nil
	}
	first := extent.start + from
	start := first - first%int64(os.Getpagesize())
	bytes := pages.MapFile(handle.file, start, extent.start+to-start)
	if bytes == nil {
		return nil
	}
	return &Pages{file: handle.file, extent: extent, bytes: bytes, start: start, from: first, to: first}
}

// WithPages returns the tensor as one whose compact parts can be read where they lie, by many jobs, until the pages are closed.
// atOnce is how many consecutive bytes those read at any time. The pages are nil, and the tensor is t, unless all of it can
// be mapped anew. The system must also cache it in large pieces, or page faults would cost more than reads do.
func (t *Tensor) WithPages(atOnce int64) (*Tensor, *Pages) {
	m := t.Map(t.Layout, t.Layout.Shape.Count())
	if m == nil || !m.ownsPages() {
		return t, nil
	}
	if !m.pages.areLarge() {
		_ = m.Close() // finishing the storage tells if the file has shrunk
		return t, nil
	}
	m.pages.keepResident(atOnce)
	extent := m.extent
	extent.pages, extent.owned = m.pages, nil
	return &Tensor{DType: t.DType, Layout: t.Layout, Storage: extent}, m.pages
}

// InPlace calls use with the bytes that a view lies in, and its layout in those. It does
// nothing unless they are little-endian, and either in memory or a compact part of the tensor's pages.
func (t *Tensor) InPlace(view tensor.Layout, use func(data []byte, view tensor.Layout) error) (used bool, _ error) {
	if data := t.inMemory(); data != nil {
		return true, use(data, view)
	}
	extent, size := t.extent(), int64(t.DType.Size())
	if extent.pages == nil {
		return false, nil
	}
	from, to := view.Bounds()
	view.Offset -= from
	from, to = from*size, to*size
	if to-from > min(maxResidentBytes/2, maxSpread*view.Distinct().Shape.Count()*size) || !extent.pages.hold(extent, from, to) {
		return false, nil
	}
	extent.pages.touch(extent, from, to)
	return true, guard(func() error { return use(extent.pages.of(extent, from, to), view) }, extent.pages.explain)
}

// hold reports whether the pages, which may be nil, have the bytes of an extent between two offsets.
func (p *Pages) hold(e Extent, from, to int64) bool {
	return p != nil && e.start+from >= p.start && e.start+to <= p.start+int64(len(p.bytes))
}

// of returns the bytes of an extent between two offsets.
func (p *Pages) of(e Extent, from, to int64) []byte {
	return p.bytes[e.start+from-p.start : e.start+to-p.start]
}

// areLarge reports whether the system maps far more than its usual 64 KiB at a fault. It tries a part in the middle.
func (p *Pages) areLarge() (large bool) {
	const touches = 32
	middle := p.bytes[(len(p.bytes)-minMappedBytes)/2:][:minMappedBytes]
	_ = guard(func() error { // reading will report a failure
		var seen [touches]byte
		faults := pages.CountFaults(func() {
			for i := range seen {
				seen[i] = middle[i*minMappedBytes/touches]
			}
		})
		large = faults < touches/2
		runtime.KeepAlive(&seen)
		return nil
	}, p.explain)
	return large
}

func (p *Pages) keepResident(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.busy = max(p.busy, bytes)
}

// touch records that the bytes of an extent between two offsets are about to be read, and drops all pages
// once too many may be resident. The pages that another goroutine is still reading fault back in.
func (p *Pages) touch(e Extent, from, to int64) {
	from, to = e.start+from, e.start+to
	p.mu.Lock()
	p.from = min(p.from, from)
	p.to = max(p.to, to)
	full := p.to-p.from > max(maxResidentBytes, p.busy+maxResidentBytes/2)
	if full {
		p.from, p.to = from, to
	}
	p.mu.Unlock()
	if full {
		pages.Drop(p.file, p.bytes, p.start)
	}
}

// Close unmaps the file. It fails if the file has shrunk, since what is missing
// from its last page reads as zeros rather than faulting.
func (p *Pages) Close() error { return cmp.Or(p.probe(len(p.bytes)-1), pages.Unmap(p.bytes)) }

// probe reads one byte in the ordinary way, to get the error that a fault does not give.
func (p *Pages) probe(at int) error {
	return p.extent.Fill(make([]byte, 1), p.start+int64(at)-p.extent.start)
}

// addressFault is the panic of a memory fault, where the system tells its address.
type addressFault interface{ Addr() uintptr }

// guard calls read, and turns a panic into the error that explain has for it, if it has one.
func guard(read func() error, explain func(addressFault) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		failure := recover()
		if failure == nil {
			return
		}
		fault, _ := failure.(addressFault)
		if err = explain(fault); err == nil {
			panic(failure)
		}
	}()
	return read()
}

// explain returns nil unless the pages are to blame for a fault.
func (p *Pages) explain(fault addressFault) error {
	if err := p.probe(len(p.bytes) - 1); err != nil || fault == nil {
		return err
	}
	at := fault.Addr() - uintptr(unsafe.Pointer(&p.bytes[0]))
	if at >= uintptr(len(p.bytes)) {
		return nil
	}
	return cmp.Or(p.probe(int(at)), fmt.Errorf("%s: %w", p.extent.Name, errChanged))
}
