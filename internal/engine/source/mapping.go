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
	// maxResidentBytes is how much of a file a Mapping normally keeps resident.
	// It is no smaller because dropping the pages interrupts every core.
	maxResidentBytes = 8 << 20
)

// Mapping is a view of a file, read straight from the page cache. That saves the
// copy that a read makes.
type Mapping struct {
	file   *os.File
	extent Extent
	bytes  []byte // whole pages of the file, from the offset start
	start  int64
	data   []byte        // the part of those that the view lies in
	view   tensor.Layout // in data
	size   int64         // of an element
	step   int64         // how many elements to gather at once, so that their pages can stay resident
	busy   int64         // the bytes that goroutines are reading at once

	mu       sync.Mutex
	from, to int64 // the elements that have been asked for since the pages were dropped
}

// Map returns nil unless the view is a large part of a little-endian file that the
// system can map, and a read of so many of its elements would skip little.
func (t *Tensor) Map(view tensor.Layout, elements int64) *Mapping {
	extent, _ := t.Storage.(Extent)
	if stream, ok := t.Storage.(*Stream); ok && stream.spooled != nil {
		extent = *stream.spooled
	}
	handle, _ := extent.reader.(*Handle)
	size := int64(t.DType.Size())
	from, to := view.Bounds()
	if handle == nil || !handle.IsOpen() || t.BigEndian || (to-from)*size < minMappedBytes {
		return nil
	}
	part := func() tensor.Layout { return view.Slice(tensor.Runs(view.Shape, elements).Box(0)) }
	if float64(part().Span()*size) > t.Cost(part()) {
		return nil // the system would fetch from the disk what reads skip
	}
	for part().Span()*size > maxResidentBytes/2 {
		elements /= 2
	}
	first := extent.start + from*size
	start := first - first%int64(os.Getpagesize())
	bytes := pages.MapFile(handle.file, start, extent.start+to*size-start)
	if bytes == nil {
		return nil
	}
	view.Offset -= from
	return &Mapping{file: handle.file, extent: extent, bytes: bytes, start: start, data: bytes[first-start:], view: view, size: size, step: elements}
}

// ReadRun returns as many of the view's elements as would fill buffer, from the start'th on, in C order. It copies
// them into buffer only if they are not contiguous. The call and any use of its result belong inside Guard.
func (m *Mapping) ReadRun(r *Reader, start int64, buffer []byte) []byte {
	end := start + int64(len(buffer))/m.size
	if m.view.Contiguous() {
		m.touch(start, end)
		return m.data[start*m.size : end*m.size : end*m.size]
	}
	for dst := buffer; start < end; start += m.step {
		for _, box := range m.view.Shape.Cover(start, min(start+m.step, end)) {
			part := m.view.Slice(box)
			m.touch(part.Bounds())
			r.copier.Copy(int(m.size), dst, tensor.Dense(box.Shape, tensor.C), m.data, part)
			dst = dst[box.Shape.Count()*m.size:]
		}
	}
	return buffer
}

// Bytes returns all that the view lies in. The pages that are read through it are never dropped. Its use belongs inside Guard.
func (m *Mapping) Bytes() []byte { return m.data }

// HasLargePages reports whether the system maps far more than its usual 64 KiB at a
// fault, as it does if it caches the file in large pieces. It tries a part in the middle.
func (m *Mapping) HasLargePages() (large bool) {
	const touches = 32
	middle := m.data[(len(m.data)-minMappedBytes)/2:][:minMappedBytes]
	_ = Guard([]*Mapping{m}, func() error { // reading will report a failure
		var seen [touches]byte
		faults := pages.CountFaults(func() {
			for i := range seen {
				seen[i] = middle[i*minMappedBytes/touches]
			}
		})
		large = faults < touches/2
		runtime.KeepAlive(&seen)
		return nil
	})
	return large
}

// Fill implements Storage for the Tensor, and belongs inside Guard.
func (m *Mapping) Fill(dst []byte, offset int64) error {
	m.touch(offset/m.size, (offset+int64(len(dst)))/m.size)
	copy(dst, m.data[offset:][:len(dst)])
	return nil
}

// Finish implements Storage.
func (*Mapping) Finish() error { return nil }

// Tensor returns the view as a tensor whose reads make no system call.
func (m *Mapping) Tensor(dtype tensor.DType) *Tensor {
	return &Tensor{DType: dtype, Layout: m.view, Storage: m}
}

// KeepResident says how many consecutive elements the goroutines read at any time.
// Those must stay resident, or each goroutine would drop the pages of the others.
func (m *Mapping) KeepResident(elements int64) { m.busy = elements * m.size }

// touch records that some elements are about to be read, and drops all pages once too many may be
// resident. The pages that another goroutine is still reading fault back in.
func (m *Mapping) touch(from, to int64) {
	m.mu.Lock()
	m.from = min(m.from, from)
	m.to = max(m.to, to)
	full := (m.to-m.from)*m.size > max(maxResidentBytes, m.busy+maxResidentBytes/2)
	if full {
		m.from, m.to = from, to
	}
	m.mu.Unlock()
	if full {
		pages.Drop(m.file, m.bytes, m.start)
	}
}

// Close unmaps the file. It fails if the file has shrunk, since what is missing
// from its last page reads as zeros rather than faulting.
func (m *Mapping) Close() error { return cmp.Or(m.probe(len(m.bytes)-1), pages.Unmap(m.bytes)) }

// probe reads one byte in the ordinary way, to get the error that a fault does not give.
func (m *Mapping) probe(at int) error {
	return m.extent.Fill(make([]byte, 1), m.start+int64(at)-m.extent.start)
}

// Guard calls read, and returns an error instead of crashing if one of the
// mappings faults because its file has shrunk or its disk has failed.
func Guard(mappings []*Mapping, read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		failure := recover()
		if failure == nil {
			return
		}
		fault, _ := failure.(addressFault)
		for _, m := range mappings {
			err = cmp.Or(err, m.explain(fault))
		}
		if err == nil {
			panic(failure)
		}
	}()
	return read()
}

// addressFault is the panic of a memory fault, where the system tells its address.
type addressFault interface{ Addr() uintptr }

// explain returns nil unless the mapping is to blame for a fault.
func (m *Mapping) explain(fault addressFault) error {
	if err := m.probe(len(m.bytes) - 1); err != nil || fault == nil {
		return err
	}
	at := fault.Addr() - uintptr(unsafe.Pointer(&m.bytes[0]))
	if at >= uintptr(len(m.bytes)) {
		return nil
	}
	return cmp.Or(m.probe(int(at)), fmt.Errorf("%s: %w", m.extent.Name, errChanged))
}
