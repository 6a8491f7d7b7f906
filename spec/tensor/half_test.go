package tensor_test

import (
	"math"
	"testing"

	"github.com/sluice/sluice/spec/tensor"
)

func TestHalvesRoundToNearestEven(t *testing.T) {
	t.Run("float16", func(t *testing.T) { checkRounding(t, tensor.NewF16, 10) })
	t.Run("bfloat16", func(t *testing.T) { checkRounding(t, tensor.NewBF16, 7) })
}

// checkRounding goes through all 65,536 values of a type with the given bits of
// fraction, and through the tie between each two and that tie's neighbours.
func checkRounding[T interface {
	~uint16
	Float64() float64
}](t *testing.T, round func(float64) T, fraction int) {
	infinity, bias := 0x7fff>>fraction<<fraction, 1<<(14-fraction)-1
	// IEEE 754's formula. It gives infinity the value that decides overflow.
	value := func(bits int) float64 {
		exponent, digits := bits>>fraction, bits&(1<<fraction-1)
		if exponent > 0 {
			digits += 1 << fraction
		}
		return math.Ldexp(float64(digits), max(exponent, 1)-bias-fraction)
	}
	check := func(x float64, want int) {
		if got, negative := round(x), round(-x); got != T(want) || negative != T(want|0x8000) {
			t.Fatalf("±%x rounds to %#04x and %#04x, want %#04x with each sign", x, uint16(got), uint16(negative), want)
		}
	}
	for bits := range infinity {
		x, tie := value(bits), (value(bits)+value(bits+1))/2
		if got, negative := T(bits).Float64(), T(bits|0x8000).Float64(); got != x || negative != -x || !math.Signbit(negative) {
			t.Fatalf("±%#04x is %v and %v, want ±%v", bits, got, negative, x)
		}
		check(x, bits)
		check(tie, bits+bits&1)
		// Rounding to float32 first would turn these two into the tie.
		check(math.Nextafter(tie, 0), bits)
		check(math.Nextafter(tie, math.Inf(1)), bits+1)
	}
	check(math.SmallestNonzeroFloat64, 0)
	check(math.MaxFloat64, infinity)
	check(math.Inf(1), infinity)
	if got := T(infinity).Float64(); !math.IsInf(got, 1) {
		t.Errorf("infinity is %v", got)
	}
	for bits := infinity + 1; bits <= 0x7fff; bits++ {
		for _, nan := range []float64{T(bits).Float64(), T(bits | 0x8000).Float64()} {
			if !math.IsNaN(nan) || !math.IsNaN(round(nan).Float64()) {
				t.Fatalf("the NaN %#04x does not stay one", bits)
			}
		}
	}
	for _, bits := range []uint64{0x7ff0_0000_0000_0001, 0x7fff_ffff_ffff_ffff} {
		if got := round(math.Float64frombits(bits)).Float64(); !math.IsNaN(got) {
			t.Errorf("the NaN %#x rounds to %v", bits, got)
		}
	}
}
