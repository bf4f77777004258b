// Package reduce sums up tensors of any size, with results that depend on
// neither the threads nor the device.
//
// The device turns a tile into float64, and the CPU folds that. The tiles' sums
// are then added with no rounding at all, so their order does not matter and
// nothing overflows.
package reduce

import (
	"math"
	"math/big"

	"tensorctl/internal/engine"
	"tensorctl/internal/kernel"
)

// Folder is what a reduction runs on.
type Folder struct {
	engine.Engine
	CPU kernel.Folds
}

// exactBits holds any sum of products of two float64, times any count.
const exactBits = 8192

// Exact is a number that is never rounded. The zero value is 0.
type Exact struct{ value *big.Float }

// Exactly returns x * 2^exponent, for a finite x.
func Exactly(x float64, exponent int) Exact {
	value := big.NewFloat(x)
	return Exact{value.SetMantExp(value, exponent)}
}

func count(n int64) Exact { return Exact{new(big.Float).SetInt64(n)} }

func (x Exact) big() *big.Float {
	if x.value == nil {
		return new(big.Float)
	}
	return x.value
}

func unrounded() *big.Float { return new(big.Float).SetPrec(exactBits) }

// Add returns x + y.
func (x Exact) Add(y Exact) Exact { return Exact{unrounded().Add(x.big(), y.big())} }

// Sub returns x - y.
func (x Exact) Sub(y Exact) Exact { return Exact{unrounded().Sub(x.big(), y.big())} }

// Mul returns x * y.
func (x Exact) Mul(y Exact) Exact { return Exact{unrounded().Mul(x.big(), y.big())} }

// Sign returns -1, 0 or 1.
func (x Exact) Sign() int { return x.big().Sign() }

// Over returns x / y, or NaN if y is 0.
func (x Exact) Over(y Exact) float64 {
	return x.quotient(y, func(q *big.Float) *big.Float { return q })
}

// RootOver returns the square root of x / y, or NaN if y is 0. A negative
// quotient, which only rounding in the tiles can cause, counts as 0.
func (x Exact) RootOver(y Exact) float64 {
	return x.quotient(y, func(q *big.Float) *big.Float {
		if q.Sign() <= 0 {
			return new(big.Float)
		}
		return q.Sqrt(q)
	})
}

func (x Exact) quotient(y Exact, finish func(*big.Float) *big.Float) float64 {
	if y.Sign() == 0 {
		return math.NaN()
	}
	result, _ := finish(new(big.Float).SetPrec(128).Quo(x.big(), y.big())).Float64()
	return result
}

// Scaled is the finite numbers X * 2^Exponent, where X's products neither
// overflow nor underflow enough to matter.
type Scaled struct {
	X        []float64
	Exponent int
}

// scale brings x, whose largest magnitude is given, near 1 if it is very far from that.
func scale(x []float64, largest float64) Scaled {
	_, exponent := math.Frexp(largest)
	if -400 < exponent && exponent < 400 {
		return Scaled{X: x}
	}
	// In two steps, since the factor itself may be out of range.
	first, second := math.Ldexp(1, -exponent/2), math.Ldexp(1, exponent/2-exponent)
	for i := range x {
		x[i] = x[i] * first * second
	}
	return Scaled{x, exponent}
}

// Squares returns the sum of the squares of finite numbers, which it may scale in place.
func (f Folder) Squares(x []float64) (Exact, Scaled) {
	scaled, sum := Scaled{X: x}, f.CPU.Dot(x, x)
	if len(x) > 0 && (sum < 0x1p-800 || sum > 0x1p800) {
		scaled = scale(x, max(f.CPU.Greatest(x), -f.CPU.Least(x)))
		return f.Dot(scaled, scaled), scaled
	}
	return Exactly(sum, 0), scaled
}

// Dot returns the sum of x*y.
func (f Folder) Dot(x, y Scaled) Exact { return Exactly(f.CPU.Dot(x.X, y.X), x.Exponent+y.Exponent) }
