package cpu_test

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"tensorctl/internal/engine/cpu"
	"tensorctl/internal/tensor"
)

func float32Bytes(numbers ...float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, numbers)
	return data
}

func TestARunOfFloat32RoundsEachStepOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		// The product is within 2^-24 or so of half a step of the addend, which may be subnormal.
		exponent := []int{0, 40, -126, -140}[random.IntN(4)]
		addend := float32(math.Ldexp(1+random.Float64(), exponent))
		nudge := math.Ldexp(float64(random.IntN(9)), -23)
		x := float32(math.Ldexp(1+nudge, max(exponent, -126)+6))
		y := float32(math.Copysign(math.Ldexp(1-nudge, -30), random.NormFloat64()))
		exact := new(big.Float).SetPrec(200).Mul(big.NewFloat(float64(x)), big.NewFloat(float64(y)))
		want, _ := exact.Add(exact, big.NewFloat(float64(addend))).Float32()
		for _, level := range cpu.Levels() {
			sum := make([]byte, 8)
			cpu.New(level).Products(4).Dots(1, 2, cpu.Matrix{Data: float32Bytes(addend, x)}, cpu.Matrix{Data: float32Bytes(1, y)}, cpu.Matrix{Data: sum})
			if got := tensor.Elements[float64](sum)[0]; got != float64(want) {
				t.Fatalf("%s: %x * %x + %x is %x, want %x", level, x, y, addend, got, want)
			}
		}
	}
}

func TestATileHasOneZeroAndOneNaN(t *testing.T) {
	for _, level := range cpu.Levels() {
		for _, p := range cpu.New(level).Products(4).Tiles {
			a, b, c := make([]float32, p.Rows), make([]float32, p.Columns), make([]byte, 4*p.Rows*p.Columns)
			a[0], b[0], b[1], b[2] = -1e-30, 1e-30, math.Float32frombits(0xffc00001), 0
			p.Set(1, 1, 1, cpu.Matrix{Data: float32Bytes(a...), Stride: 4}, cpu.Matrix{Data: float32Bytes(b...)}, cpu.Matrix{Data: c, Stride: 4 * p.Columns})
			if got := tensor.Elements[uint32](c); got[0] != 0 || got[1] != 0x7fc00000 || got[2] != 0 {
				t.Errorf("%s: got %x", level, got[:3])
			}
		}
	}
}
