//go:build unix

package cpu_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/tensor"
	"tensorctl/internal/testkit/devicetest"
	"tensorctl/internal/testkit/sweep"
)

// guardedPage returns a page between two that fault when touched.
func guardedPage(t *testing.T) []byte {
	t.Helper()
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	if err := unix.Mprotect(pages[size:2*size], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return pages[size : 2*size]
}

func TestEveryLoopAtEveryLengthAndAlignment(t *testing.T) { atEachVectorLevel(t, testBetweenGuards) }

func testBetweenGuards(t *testing.T, device *cpu.Device) {
	const vectorBytes, longest, canary = 64, 73, 0xcc
	pages := [][]byte{guardedPage(t), guardedPage(t), guardedPage(t), guardedPage(t)}
	blank := bytes.Repeat([]byte{canary}, len(pages[0]))

	picks := sweep.OneIn(8)
	for _, c := range devicetest.Kernels(9) {
		want := c.Run(t, cpu.New(cpu.Portable))
		runner, err := device.Compile(c.Program, longest)
		if err != nil {
			t.Fatal(err)
		}
		for c.N = 1; c.N <= longest; c.N++ {
			// Shift 0 puts each buffer against the guard before it, and -1 against the one after.
			for shift := -1; shift < vectorBytes; shift++ {
				if shift > 0 && !picks() {
					continue
				}
				place := func(page []byte, size int) []byte {
					if shift < 0 {
						return page[len(page)-size:]
					}
					return page[shift:][:size]
				}
				in := make([][]byte, len(c.Inputs))
				for i, lane := range c.Program.Inputs {
					in[i] = place(pages[1+i], c.N*lane.Size())
					copy(in[i], c.Inputs[i])
				}
				copy(pages[0], blank)
				out := place(pages[0], c.N*c.Program.Outputs[0].Size())
				if err := runner.Run(c.N, in, [][]byte{out}, nil); err != nil {
					t.Fatal(err)
				}
				c.Expect(t, devicetest.Result{Output: out}, want)
				if copy(out, blank); !bytes.Equal(pages[0], blank) {
					t.Errorf("%s wrote outside its output", c.Name)
				}
				if t.Failed() {
					t.Fatalf("at length %d and shift %d", c.N, shift)
				}
			}
		}
	}
}

func TestProductsAtEveryDepth(t *testing.T) {
	atEachVectorLevel(t, func(t *testing.T, device *cpu.Device) {
		testProducts[float32](t, device.Products(4), 4)
		testProducts[float64](t, device.Products(8), 8)
	})
}

// testProducts takes the portable Dots to define a tile too. Every operand and result ends at a guard page.
func testProducts[X cpu.Float](t *testing.T, p *cpu.Products, size int) {
	t.Helper()
	random, portable := rand.New(rand.NewPCG(1, 2)), cpu.New(cpu.Portable).Products(size)
	left, right, results := guardedPage(t), guardedPage(t), guardedPage(t)
	end := func(page []byte, bytes int) []byte { return page[len(page)-bytes:] }
	for _, numbers := range [][]X{tensor.Elements[X](left), tensor.Elements[X](right)} {
		for i := range numbers {
			numbers[i] = X(math.Ldexp(random.NormFloat64(), random.IntN(20)))
		}
	}
	for depth := 1; depth <= 16; depth++ {
		for _, p := range p.Tiles {
			a, b := cpu.Matrix{Data: end(left, depth*p.Rows*size), Stride: depth * size}, end(right, depth*p.Columns*size)
			line := func(panel []byte, i int) (m cpu.Matrix) {
				for step := range slices.Chunk(panel, len(panel)/depth) {
					m.Data = append(m.Data, step[i*size:][:size]...)
				}
				return m
			}
			runs := make([]byte, 8*p.Rows*p.Columns)
			for i := range p.Rows * p.Columns {
				portable.Dots(1, depth, cpu.Matrix{Data: a.Row(i/p.Columns, depth*size)}, line(b, i%p.Columns), cpu.Matrix{Data: runs[8*i:]})
			}
			tile, sums := end(results, len(runs)/8*size), end(results, len(runs))
			p.Set(1, 1, depth, a, cpu.Matrix{Data: b}, cpu.Matrix{Data: tile, Stride: p.Columns * size})
			if !slices.EqualFunc(tensor.Elements[X](tile), tensor.Elements[float64](runs), func(x X, run float64) bool { return float64(x) == run }) {
				t.Fatalf("size %d, %d rows, depth %d: Set is wrong", size, p.Rows, depth)
			}
			copy(sums, runs)
			p.Add(1, 1, depth, a, cpu.Matrix{Data: b}, cpu.Matrix{Data: sums, Stride: p.Columns * 8})
			if !slices.EqualFunc(tensor.Elements[float64](sums), tensor.Elements[float64](runs), func(sum, run float64) bool { return sum == 2*run }) {
				t.Fatalf("size %d, %d rows, depth %d: Add is wrong", size, p.Rows, depth)
			}
		}

		for n := 1; n <= 9; n++ {
			lines := func(page []byte) cpu.Matrix { return cpu.Matrix{Data: end(page, n*depth*size), Stride: depth * size} }
			got := end(results, 8*n)
			want := bytes.Clone(got)
			p.Dots(n, depth, lines(left), lines(right), cpu.Matrix{Data: got, Stride: 8})
			if portable.Dots(n, depth, lines(left), lines(right), cpu.Matrix{Data: want, Stride: 8}); !bytes.Equal(got, want) {
				t.Fatalf("size %d, depth %d: Dots of %d lines is wrong", size, depth, n)
			}
		}
	}
}
