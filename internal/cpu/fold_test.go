//go:build unix

package cpu_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tensorctl/internal/cpu"
	"tensorctl/internal/tensor"
)

func folds(d *cpu.Device, x, y []float64) [5]float64 {
	return [...]float64{d.Least(x), d.Greatest(x), d.Sum(x, 3), d.Squares(x, 3), d.Dot(x, y)}
}

// Small whole numbers add up exactly in any order. They end at a guard page.
func TestFoldsAtEveryLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	xs, ys := tensor.Elements[float64](guardedPage(t)), tensor.Elements[float64](guardedPage(t))
	for n := range 70 {
		x, y := xs[len(xs)-n:], ys[len(ys)-n:]
		want := [5]float64{math.Inf(1), math.Inf(-1)}
		for i := range x {
			x[i], y[i] = float64(random.IntN(2001)-1000), float64(random.IntN(2001)-1000)
			want = [...]float64{min(want[0], x[i]), max(want[1], x[i]), want[2] + x[i] - 3, want[3] + (x[i]-3)*(x[i]-3), want[4] + x[i]*y[i]}
		}
		for _, level := range []cpu.Level{cpu.Portable, cpu.AVX2} {
			if got := folds(cpu.New(level), x, y); got != want {
				t.Errorf("%s, length %d: got %v, want %v", level, n, got, want)
			}
		}
	}
}

func TestVectorFoldsRoundAsPortableOnesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	x := make([]float64, 1001)
	for i := range x {
		x[i] = math.Ldexp(random.NormFloat64(), random.IntN(20))
	}
	if got, want := folds(vectorDevice(t), x[1:], x), folds(cpu.New(cpu.Portable), x[1:], x); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestExtremesPassOverNaN(t *testing.T) {
	for _, level := range []cpu.Level{cpu.Portable, cpu.AVX2} {
		for at := range 40 {
			x := slices.Repeat([]float64{math.NaN()}, 40)
			if x[at] = 7; cpu.New(level).Least(x) != 7 || cpu.New(level).Greatest(x) != 7 {
				t.Errorf("%s missed element %d", level, at)
			}
		}
	}
}
