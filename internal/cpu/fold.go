package cpu

import (
	"math"
	"slices"
)

// accumulators take element i in place i mod 16, at every level, so that all
// levels round alike.
type accumulators = [16]float64

// foldLoop adds x to the accumulators, ignoring the operands that it does not take.
type foldLoop func(into *accumulators, x, y []float64, origin float64)

// fold is a kind of foldLoop.
type fold string

// The conversions keep a product from being fused with its sum.
var portableFolds = map[fold]foldLoop{
	"least": func(into *accumulators, x, _ []float64, _ float64) {
		for i, v := range x {
			if v < into[i%16] {
				into[i%16] = v
			}
		}
	},
	"greatest": func(into *accumulators, x, _ []float64, _ float64) {
		for i, v := range x {
			if v > into[i%16] {
				into[i%16] = v
			}
		}
	},
	"sum": func(into *accumulators, x, _ []float64, origin float64) {
		for i, v := range x {
			into[i%16] += v - origin
		}
	},
	"squares": func(into *accumulators, x, _ []float64, origin float64) {
		for i, v := range x {
			into[i%16] += float64((v - origin) * (v - origin))
		}
	},
	"dot": func(into *accumulators, x, y []float64, _ float64) {
		for i, v := range x {
			into[i%16] += float64(v * y[i])
		}
	},
}

// Least implements kernel.Folds.
func (d *Device) Least(x []float64) float64 {
	return slices.Min(d.fold("least", math.Inf(1), x, x, 0))
}

// Greatest implements kernel.Folds.
func (d *Device) Greatest(x []float64) float64 {
	return slices.Max(d.fold("greatest", math.Inf(-1), x, x, 0))
}

// Sum implements kernel.Folds.
func (d *Device) Sum(x []float64, origin float64) float64 {
	return total(d.fold("sum", 0, x, x, origin))
}

// Squares implements kernel.Folds.
func (d *Device) Squares(x []float64, origin float64) float64 {
	return total(d.fold("squares", 0, x, x, origin))
}

// Dot implements kernel.Folds.
func (d *Device) Dot(x, y []float64) float64 { return total(d.fold("dot", 0, x, y[:len(x)], 0)) }

func (d *Device) fold(kind fold, start float64, x, y []float64, origin float64) []float64 {
	var into accumulators
	for i := range into {
		into[i] = start
	}
	whole := len(x) - len(x)%len(into)
	if whole > 0 {
		d.set.folds[kind](&into, x[:whole], y, origin)
	}
	portableFolds[kind](&into, x[whole:], y[whole:], origin)
	return into[:]
}

func total(parts []float64) float64 {
	if len(parts) == 1 {
		return parts[0]
	}
	return total(parts[:len(parts)/2]) + total(parts[len(parts)/2:])
}
