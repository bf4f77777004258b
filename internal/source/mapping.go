package source

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"unsafe"

	"tensorctl/internal/tensor"
)

// stride is how often a Mapping drops pages, in bytes: each time interrupts every core.
const stride = 4 << 20

// Mapping is a contiguous view of a file, read straight from the page cache.
// That saves the copy that a read makes.
type Mapping struct {
	file  *os.File
	in    Extent
	data  []byte // from the start of the file, where pages are aligned
	first int64  // the view's place in data
	size  int64  // of an element
}

// Map returns nil unless the view is a large run of a little-endian file that
// the system can map.
func (t *Tensor) Map(view tensor.Layout) *Mapping {
	in, _ := t.Storage.(Extent)
	if stream, ok := t.Storage.(*Stream); ok && stream.spooled != nil {
		in = *stream.spooled
	}
	handle, _ := in.in.(*Handle)
	size := int64(t.DType.Size())
	length := view.Shape.Count() * size
	if handle == nil || !handle.IsOpen() || t.BigEndian || !view.Contiguous() || length < stride {
		return nil
	}
	first := in.start + view.Offset*size
	data := mapFile(handle.file, first+length)
	if data == nil {
		return nil
	}
	return &Mapping{file: handle.file, in: in, data: data, first: first, size: size}
}

// Run returns n elements, which may be read only inside Guard. Runs must be
// asked for roughly in order: to bound resident memory, it drops the pages that
// are more than lag elements behind.
func (m *Mapping) Run(start, n, lag int64) []byte {
	from, to := m.first+start*m.size, m.first+(start+n)*m.size
	if behind := (to - lag*m.size) / stride * stride; behind > max(from-lag*m.size, 0) {
		// Several strides, in case a slow worker has brought some pages back.
		oldest := max(behind-16*stride, 0)
		dropPages(m.file, m.data[oldest:behind], oldest)
	}
	return m.data[from:to:to]
}

// Close unmaps the file. It fails if the file has shrunk, since what is missing
// from its last page reads as zeros rather than faulting.
func (m *Mapping) Close() error { return cmp.Or(m.probe(len(m.data)-1), unmap(m.data)) }

// probe reads one byte in the ordinary way, which tells what is wrong with it.
func (m *Mapping) probe(at int) error { return m.in.Fill(make([]byte, 1), int64(at)-m.in.start) }

// Guard calls read, and returns an error instead of crashing if one of the
// mappings faults because its file has shrunk or its disk has failed.
func Guard(mappings []*Mapping, read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		failure := recover()
		if failure == nil {
			return
		}
		fault, _ := failure.(addressed)
		for _, m := range mappings {
			err = cmp.Or(err, m.explain(fault))
		}
		if err == nil {
			panic(failure)
		}
	}()
	return read()
}

// addressed is the panic of a memory fault, where the system tells its address.
type addressed interface{ Addr() uintptr }

// explain returns nil unless the mapping is to blame for a fault.
func (m *Mapping) explain(fault addressed) error {
	if err := m.probe(len(m.data) - 1); err != nil || fault == nil {
		return err
	}
	at := fault.Addr() - uintptr(unsafe.Pointer(&m.data[0]))
	if at >= uintptr(len(m.data)) {
		return nil
	}
	changed := fmt.Errorf("%s: the file changed while it was being read; %s", m.in.Name, runAgain)
	return cmp.Or(m.probe(int(at)), changed)
}
