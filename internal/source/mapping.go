package source

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"unsafe"

	"tensorctl/internal/tensor"
)

// stride is how often a Mapping drops pages, in bytes: each time interrupts every core.
const stride = 4 << 20

// Mapping is a contiguous view of a file, read straight from the page cache.
// That saves the copy that a read makes.
type Mapping struct {
	file  file
	data  []byte // from the start of the file, where pages are aligned
	first int64  // the view's place in data
	size  int64  // of an element
}

// Map returns nil unless the view is a large run of a little-endian file that
// the system can map.
func (t *Tensor) Map(view tensor.Layout) *Mapping {
	f, ok := t.Storage.(file)
	size := int64(t.DType.Size())
	length := view.Shape.Count() * size
	if !ok || t.BigEndian || !view.Contiguous() || length < stride {
		return nil
	}
	first := f.start + view.Offset*size
	data := mapFile(f.file, first+length)
	if data == nil {
		return nil
	}
	return &Mapping{file: f, data: data, first: first, size: size}
}

// Run returns n elements, which may be read only inside Guard. Runs must be
// asked for roughly in order: to bound resident memory, it drops the pages that
// are more than lag elements behind.
func (m *Mapping) Run(start, n, lag int64) []byte {
	from, to := m.first+start*m.size, m.first+(start+n)*m.size
	if behind := (to - lag*m.size) / stride * stride; behind > max(from-lag*m.size, 0) {
		// Several strides, in case a slow worker has brought some pages back.
		dropPages(m.data[max(behind-16*stride, 0):behind])
	}
	return m.data[from:to:to]
}

// Close unmaps the file. It fails if the file has shrunk, since what is missing
// from its last page reads as zeros rather than faulting.
func (m *Mapping) Close() error {
	return cmp.Or(m.file.Fill(make([]byte, 1), int64(len(m.data))-1-m.file.start), unmap(m.data))
}

// Guard calls read, and returns an error instead of crashing if one of the
// mappings faults because its file has shrunk or its disk has failed.
func Guard(mappings []*Mapping, read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if failure := recover(); failure != nil {
			if err = blame(mappings, failure); err == nil {
				panic(failure)
			}
		}
	}()
	return read()
}

func blame(mappings []*Mapping, failure any) error {
	fault, ok := failure.(interface{ Addr() uintptr })
	if !ok {
		return nil
	}
	for _, m := range mappings {
		if offset := fault.Addr() - uintptr(unsafe.Pointer(&m.data[0])); offset < uintptr(len(m.data)) {
			// An ordinary read of the same place tells why.
			err := m.file.Fill(make([]byte, 1), int64(offset)-m.file.start)
			return cmp.Or(err, fmt.Errorf("%s: the file changed while it was being read; run again once nothing writes to it", m.file.name))
		}
	}
	return nil
}
