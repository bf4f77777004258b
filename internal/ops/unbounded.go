package ops

import (
	"fmt"
	"math/big"
)

// unbounded computes an operation on integers of any size, as Python does. It
// returns nil where Python has no integer to give. For a result of more than
// mostBits it may return any other of that size.
type unbounded func(operands []*big.Int) *big.Int

// mostBits bounds the work. No dtype holds an integer of even a third as many.
const mostBits = 1 << 12

// Unbounded returns the operation's result for integers that have no dtype yet,
// or nil if it must be computed in one.
func (op *Op) Unbounded(operands []*big.Int) (*big.Int, error) {
	if op.unbounded == nil {
		return nil, nil
	}
	result := op.unbounded(operands)
	if result != nil && result.BitLen() > mostBits {
		return nil, fmt.Errorf("the result has over %d bits, far more than any dtype holds", mostBits)
	}
	return result, nil
}

func bigUnary(compute func(z, x *big.Int) *big.Int) unbounded {
	return func(n []*big.Int) *big.Int { return compute(new(big.Int), n[0]) }
}

func bigBinary(compute func(z, x, y *big.Int) *big.Int) unbounded {
	return func(n []*big.Int) *big.Int { return compute(new(big.Int), n[0], n[1]) }
}

func bigFloorDiv(z, x, y *big.Int) *big.Int {
	if y.Sign() == 0 {
		return nil
	}
	// Div rounds down for a positive divisor.
	return z.Div(z.Mul(x, big.NewInt(int64(y.Sign()))), new(big.Int).Abs(y))
}

func bigMod(z, x, y *big.Int) *big.Int {
	if bigFloorDiv(z, x, y) == nil {
		return nil
	}
	return z.Sub(x, z.Mul(z, y))
}

// capped returns an exponent or a shift count, or else one that is just as
// surely too large and has the same parity.
func capped(count *big.Int) uint {
	if count.Cmp(big.NewInt(2*mostBits)) > 0 {
		return 2*mostBits + count.Bit(0)
	}
	return uint(count.Uint64())
}

func bigPow(z, x, y *big.Int) *big.Int {
	switch {
	case y.Sign() < 0:
		return nil
	case int(capped(y))*(x.BitLen()-1) > mostBits:
		return z.SetBit(z, mostBits, 1)
	}
	return z.Exp(x, big.NewInt(int64(capped(y))), nil)
}

func bigShift(shift func(z, x *big.Int, count uint) *big.Int) unbounded {
	return func(n []*big.Int) *big.Int {
		if n[1].Sign() < 0 {
			return nil
		}
		return shift(new(big.Int), n[0], capped(n[1]))
	}
}
