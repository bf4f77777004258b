package npy

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"tensorctl/internal/tensor"
)

// Class is the sort of element that a Type describes.
type Class uint8

// The classes.
const (
	Numeric Class = iota // one of tensorctl's dtypes
	Bytes                // a string of bytes, padded with NULs
	Unicode              // a string of UTF-32, padded with NULs
	Record               // named fields
	Object               // pickled Python objects, or a record that holds some
	Opaque               // anything else of a known size, such as a datetime
)

// Type is a NumPy dtype, which may be none of tensorctl's.
type Type struct {
	Class     Class
	DType     tensor.DType // if Numeric
	Fields    []Field      // if a Record
	Size      int64
	Packed    int64 // if not 0, the bits of an element that is less than a byte
	BigEndian bool
	descr     string // as a header spells it, unless a Record
}

// Field is one member of a record: an array of Type, usually 0-d.
type Field struct {
	Name   string
	Type   Type
	Shape  tensor.Shape
	Offset int64
}

// TypeOf returns the Type of one of tensorctl's dtypes.
func TypeOf(dtype tensor.DType, bigEndian bool) Type {
	mark := "<"
	switch {
	case dtype.Size() == 1:
		mark, bigEndian = "|", false
	case bigEndian:
		mark = ">"
	}
	return Type{DType: dtype, Size: int64(dtype.Size()), BigEndian: bigEndian, descr: mark + dtype.Code()}
}

// Foreign returns an Opaque type of another format, which no .npy can hold.
func Foreign(name string, bits int64) Type {
	return Type{Class: Opaque, Size: (bits + 7) / 8, Packed: bits % 8, descr: name}
}

// String names the type much as NumPy does.
func (t Type) String() string {
	switch {
	case t.Class == Numeric:
		return t.DType.String()
	case t.descr == "":
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Name + ": " + f.Type.String()
			if len(f.Shape) > 0 {
				fields[i] += " " + f.Shape.String()
			}
		}
		return "record{" + strings.Join(fields, ", ") + "}"
	case t.Class == Object:
		return "object"
	}
	return strings.NewReplacer("M8", "datetime64", "m8", "timedelta64").Replace(strings.TrimLeft(t.descr, "<>=|"))
}

// otherCodes gives the byte codes of NumPy's type characters and C-like names.
// Those that depend on the platform have their 64-bit Unix meaning.
var otherCodes = map[string]string{
	"?": "b1", "b": "i1", "B": "u1", "h": "i2", "H": "u2", "i": "i4", "I": "u4",
	"l": "i8", "L": "u8", "q": "i8", "Q": "u8", "p": "i8", "P": "u8", "n": "i8", "N": "u8",
	"e": "f2", "f": "f4", "d": "f8", "g": "f16", "F": "c8", "D": "c16", "G": "c32", "c": "S1",
	"bool_": "b1", "byte": "i1", "ubyte": "u1", "short": "i2", "ushort": "u2", "intc": "i4", "uintc": "u4",
	"int": "i8", "int_": "i8", "intp": "i8", "long": "i8", "longlong": "i8",
	"uint": "u8", "uintp": "u8", "ulong": "u8", "ulonglong": "u8",
	"half": "f2", "single": "f4", "float": "f8", "double": "f8", "longdouble": "f16", "float128": "f16",
	"csingle": "c8", "complex": "c16", "cdouble": "c16", "clongdouble": "c32", "complex256": "c32",
	"object": "O", "g2": "V2", // g2 is one library's bfloat16
}

var timeCodes = strings.NewReplacer("datetime64", "M8", "timedelta64", "m8")

func parseType(descr pyValue) (Type, error) {
	switch descr.kind {
	case pyString:
		return parseCode(descr.text)
	case pyList:
		return parseRecord(descr.items)
	case pyTuple:
		// An array of one element passes for the element.
		if t, shape, err := parseArray(descr); err != nil || shape.Count() == 1 {
			return t, err
		}
	}
	return Type{}, errDescr
}

var errDescr = errors.New("'descr' is neither a dtype's name nor a list of fields")

func parseCode(descr string) (Type, error) {
	unknown := func() error { return fmt.Errorf("%.40q is not a dtype that NumPy knows", descr) }
	code := strings.TrimLeft(descr, "<>=|")
	if code == "" || len(descr)-len(code) > 1 {
		return Type{}, unknown()
	}
	bigEndian := descr[0] == '>'
	code = timeCodes.Replace(code)
	if other, ok := otherCodes[code]; ok {
		code = other
	}
	for _, dtype := range tensor.DTypes() {
		if code == dtype.Code() || code == dtype.String() {
			return TypeOf(dtype, bigEndian), nil
		}
	}

	t := Type{Class: Opaque, BigEndian: bigEndian, descr: descr}
	if code[0] == 'O' {
		t.Class, t.Size = Object, 8
		return t, nil
	}
	digits := code[1:]
	if code[0] == 'M' || code[0] == 'm' {
		digits, _, _ = strings.Cut(digits, "[") // its unit
	}
	size, err := strconv.ParseUint(digits, 10, 31)
	if err != nil || !strings.ContainsRune("SaUVMmfciu", rune(code[0])) {
		return Type{}, unknown()
	}
	if dtype := tensor.DTypeOfCode(fmt.Sprint(code[:1], size)); dtype != 0 { // such as f04
		return TypeOf(dtype, bigEndian), nil
	}
	switch t.Size = int64(size); code[0] {
	case 'S', 'a':
		t.Class = Bytes
	case 'U':
		t.Class, t.Size = Unicode, 4*t.Size
	case 'f', 'c', 'i', 'u':
		// As typed on a command line, f16 and c64 would mean other dtypes.
		t.descr = map[byte]string{'f': "float", 'c': "complex", 'i': "int", 'u': "uint"}[code[0]] + strconv.FormatInt(8*t.Size, 10)
	}
	return t, nil
}

func parseRecord(items []pyValue) (Type, error) {
	record := Type{Class: Record}
	for _, item := range items {
		field, err := parseField(item)
		if err != nil {
			return Type{}, err
		}
		size, err := field.Shape.Bytes(field.Type.Size)
		if err != nil {
			return Type{}, err
		}
		if size > math.MaxInt32-record.Size {
			return Type{}, errors.New("a record is over 2 GiB")
		}
		field.Offset = record.Size
		record.Size += size
		if field.Type.Class == Object {
			record.Class = Object
		}
		if padding := field.Name == "" && strings.Contains(field.Type.descr, "V"); !padding {
			record.Fields = append(record.Fields, field)
		}
	}
	return record, nil
}

// parseField reads (name, descr) or (name, descr, shape), where name may be (title, name).
func parseField(item pyValue) (field Field, err error) {
	if !slices.Contains([]pyKind{pyTuple, pyList}, item.kind) || len(item.items) < 2 || len(item.items) > 3 {
		return field, errors.New("a field of 'descr' is not (name, dtype) or (name, dtype, shape)")
	}
	name := item.items[0]
	if len(name.items) == 2 {
		name = name.items[1]
	}
	field.Name = name.text
	descr := item.items[1]
	if len(item.items) == 3 {
		descr = pyValue{kind: pyTuple, items: item.items[1:]}
	}
	field.Type, field.Shape, err = parseArray(descr)
	return field, err
}

// parseArray reads a descr, which may be (descr, shape) for an array of them, or (descr, {...}) for one with metadata.
func parseArray(descr pyValue) (t Type, shape tensor.Shape, err error) {
	if descr.kind != pyTuple {
		t, err = parseType(descr)
		return t, nil, err
	} else if len(descr.items) != 2 {
		return t, nil, errDescr
	}
	t, inner, err := parseArray(descr.items[0])
	lengths := descr.items[1]
	switch {
	case err != nil || lengths.kind == pyDict:
		return t, inner, err
	case lengths.kind != pyInt:
	case t.Size == 0 && t.descr != "": // ('S0', 3) is S3
		t, err = parseCode(strings.TrimRight(t.descr, "0") + lengths.text)
		return t, inner, err
	default:
		lengths = pyValue{kind: pyTuple, items: []pyValue{lengths}}
	}
	if shape, err = parseShape(lengths); err == nil {
		shape = append(shape, inner...)
		_, err = shape.Bytes(t.Size)
	}
	return t, shape, err
}
