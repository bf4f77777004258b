package fakecuda

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tensorctl/internal/gpu/cuda"
)

// kernel is parsed PTX. Registers, parameters and constants are all cells.
type kernel struct {
	params     []string
	cells      map[string]int
	initial    []uint64
	labels     map[string]int
	statements []statement
}

type statement struct {
	guard    int // the cell of a predicate that must be true
	opcode   string
	operands []int
	label    string
	compute  function // set unless it branches or touches memory
	size     int      // of one access to memory
}

var (
	entryPattern     = regexp.MustCompile(`(?s)\.entry (\w+)\((.*?)\)\s*\{(.*)\}`)
	statementPattern = regexp.MustCompile(`^(?:@(\S+) )?([\w.]+)(.*);$`)
	operandPattern   = regexp.MustCompile(`[%\w.-]+`)
)

func parse(ptx, entry string) (*kernel, error) {
	parts := entryPattern.FindStringSubmatch(ptx)
	if parts == nil || parts[1] != entry {
		return nil, fmt.Errorf("fakecuda: no entry %s", entry)
	}
	k := &kernel{cells: map[string]int{}, labels: map[string]int{}}
	for param := range strings.SplitSeq(parts[2], ", ") {
		k.params = append(k.params, strings.TrimPrefix(param, ".param .u64 "))
	}
	for line := range strings.Lines(parts[3]) {
		line = strings.TrimSpace(line)
		if label, ok := strings.CutSuffix(line, ":"); ok {
			k.labels[label] = len(k.statements)
		} else if line != "" && !strings.HasPrefix(line, ".reg") {
			if err := k.add(line); err != nil {
				return nil, fmt.Errorf("fakecuda: %q: %w", line, err)
			}
		}
	}
	return k, nil
}

func (k *kernel) add(line string) (err error) {
	parts := statementPattern.FindStringSubmatch(line)
	if parts == nil {
		return strconv.ErrSyntax
	}
	s := statement{guard: k.cell(cmp.Or(parts[1], "1"))}
	for _, operand := range operandPattern.FindAllString(parts[3], -1) {
		s.operands, s.label = append(s.operands, k.cell(operand)), operand
	}
	words := strings.Split(parts[2], ".")
	switch s.opcode = strings.Join(words[:max(len(words)-1, 1)], "."); s.opcode {
	case "ret", "bra":
	case "ld.global", "ld.global.v2", "st.global", "st.global.v2", "red.global.add", "red.global.min":
		s.size = parseType(words[len(words)-1]).bits / 8
	default:
		s.compute, err = functionOf(words)
	}
	k.statements = append(k.statements, s)
	return err
}

func (k *kernel) cell(name string) int {
	if _, ok := k.cells[name]; !ok {
		value := binary.LittleEndian.Uint64(garbage(8))
		if signed, err := strconv.ParseInt(name, 0, 64); err == nil {
			value = uint64(signed)
		} else if unsigned, err := strconv.ParseUint(name, 0, 64); err == nil {
			value = unsigned
		}
		k.cells[name] = len(k.initial)
		k.initial = append(k.initial, value)
	}
	return k.cells[name]
}

// launch runs the threads last to first, since a GPU promises no order.
func (k *kernel) launch(d *Driver, blocks, threads int, params []uint64) error {
	if len(params) != len(k.params) {
		return fmt.Errorf("fakecuda: %d parameters for a kernel of %d", len(params), len(k.params))
	}
	for i, name := range k.params {
		k.initial[k.cell(name)] = params[i]
	}
	block, thread := k.cell("%ctaid.x"), k.cell("%tid.x")
	k.initial[k.cell("%ntid.x")] = uint64(threads)
	cells := slices.Clone(k.initial)
	for id := blocks*threads - 1; id >= 0; id-- {
		copy(cells, k.initial)
		cells[block], cells[thread] = uint64(id/threads), uint64(id%threads)
		if err := k.run(d, cells); err != nil {
			return err
		}
	}
	return nil
}

func (k *kernel) run(d *Driver, cells []uint64) error {
	for at := 0; ; at++ {
		switch s := &k.statements[at]; {
		case cells[s.guard] == 0:
		case s.compute != nil:
			var args [3]uint64
			for i, operand := range s.operands[1:] {
				args[i] = cells[operand]
			}
			cells[s.operands[0]] = s.compute(args[0], args[1], args[2])
		case s.opcode == "ret":
			return nil
		case s.opcode == "bra":
			at = k.labels[s.label] - 1
		default:
			if err := s.access(d, cells); err != nil {
				return err
			}
		}
	}
}

// access runs a load (values, address), a store (address, values) or a
// reduction (address, offset, value).
func (s *statement) access(d *Driver, cells []uint64) error {
	address, values := cells[s.operands[0]], s.operands[1:]
	switch last := len(s.operands) - 1; s.opcode[:2] {
	case "ld":
		address, values = cells[s.operands[last]], s.operands[:last]
	case "re":
		address, values = address+cells[values[0]], values[1:]
	}
	size := s.size * len(values)
	if address%uint64(size) != 0 {
		return fmt.Errorf("fakecuda: misaligned access at %#x", address)
	}
	memory, err := d.span(cuda.Address(address), size)
	if err != nil {
		return err
	}
	for i, value := range values {
		var word [8]byte
		element := memory[i*s.size:][:s.size]
		copy(word[:], element)
		stored := binary.LittleEndian.Uint64(word[:])
		switch s.opcode {
		case "ld.global", "ld.global.v2":
			cells[value] = stored
		case "red.global.add":
			stored += cells[value]
		case "red.global.min":
			stored = min(stored, cells[value])
		default:
			stored = cells[value]
		}
		binary.LittleEndian.PutUint64(word[:], stored)
		copy(element, word[:])
	}
	return nil
}
