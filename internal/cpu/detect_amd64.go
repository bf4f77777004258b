package cpu

import "github.com/klauspost/cpuid/v2"

var avx2 = &instructionSet{
	level: AVX2, multiple: avx2Multiple, loops: avx2Loops, folds: avx2Folds, count: countAVX2,
	prefetch: prefetchAVX2, shuffle: shuffleAVX2, transposes: avx2Transposes,
}

func best(limit Level) *instructionSet {
	if limit >= AVX2 && cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C) {
		return avx2
	}
	return portable
}
