package source

import (
	"cmp"

	"tensorctl/internal/tensor"
)

// Mapping is a view of a file, read straight from the page cache. That saves the
// copy that a read makes.
type Mapping struct {
	pages  *Pages
	extent Extent
	first  int64         // the offset in the extent at which the view's bytes begin
	data   []byte        // those bytes
	view   tensor.Layout // in data
	size   int64         // of an element
	step   int64         // how many elements to gather at once, so that their pages can stay resident
}

// Map returns nil unless the view is a part of a little-endian file that the system can map, and a read
// of so many of its elements would skip little. The part must be large, unless the tensor has Pages.
func (t *Tensor) Map(view tensor.Layout, elements int64) *Mapping {
	extent, size := t.extent(), int64(t.DType.Size())
	from, to := view.Bounds()
	from, to = from*size, to*size
	if !extent.pages.hold(extent, from, to) {
		extent.pages = nil
	}
	if t.BigEndian || extent.pages == nil && to-from < minMappedBytes {
		return nil
	}
	part := func() tensor.Layout { return view.Slice(tensor.Runs(view.Shape, elements).Box(0)) }
	if float64(part().Span()*size) > t.Cost(part()) {
		return nil // the system would fetch from the disk what reads skip
	}
	for part().Span()*size > maxResidentBytes/2 {
		elements /= 2
	}
	mapped := extent.pages
	if mapped == nil {
		if mapped = mapPages(extent, from, to); mapped == nil {
			return nil
		}
	}
	view.Offset -= from / size
	return &Mapping{pages: mapped, extent: extent, first: from, data: mapped.of(extent, from, to), view: view, size: size, step: elements}
}

// extent returns the zero Extent unless the storage is one, or a stream that has been spooled.
func (t *Tensor) extent() Extent {
	if stream, ok := t.Storage.(*Stream); ok && stream.spooled != nil {
		return *stream.spooled
	}
	extent, _ := t.Storage.(Extent)
	return extent
}

// ownsPages is false if they are the tensor's, which outlast the Mapping.
func (m *Mapping) ownsPages() bool { return m.extent.pages == nil }

// ReadRun returns as many of the view's elements as would fill buffer, from the start'th on, in C order. It copies
// them into buffer only if they are not contiguous. The call and any use of its result belong inside Guard.
func (m *Mapping) ReadRun(r *Reader, start int64, buffer []byte) []byte {
	end := start + int64(len(buffer))/m.size
	if m.view.Contiguous() {
		m.touch(start, end)
		run := m.data[start*m.size : end*m.size : end*m.size]
		if m.ownsPages() { // the same part of a tensor's pages is read many times
			m.extent.saw(run, m.first+start*m.size)
		}
		return run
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

// HasLargePages reports whether page faults are few, since the system caches the file in large pieces.
func (m *Mapping) HasLargePages() bool { return !m.ownsPages() || m.pages.areLarge() }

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
func (m *Mapping) KeepResident(elements int64) { m.pages.keepResident(elements * m.size) }

// touch records that some elements are about to be read.
func (m *Mapping) touch(from, to int64) {
	m.pages.touch(m.extent, m.first+from*m.size, m.first+to*m.size)
}

// Close fails if the file has shrunk.
func (m *Mapping) Close() error {
	if !m.ownsPages() {
		return nil
	}
	return m.pages.Close()
}

// Guard calls read, and returns an error instead of crashing if one of the
// mappings faults because its file has shrunk or its disk has failed.
func Guard(mappings []*Mapping, read func() error) error {
	return guard(read, func(fault addressFault) (err error) {
		for _, m := range mappings {
			err = cmp.Or(err, m.pages.explain(fault))
		}
		return err
	})
}
