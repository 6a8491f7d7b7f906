package random

import (
	"math"
	"slices"
)

// TensorFlow takes logf and sincosf from the C library, and glibc's are not
// always correctly rounded. To round as they do, the functions here evaluate the
// same polynomials in float64. The coefficients are those of Arm's Optimized
// Routines, which glibc and musl use: see NOTICE.

// polynomial returns c[0] + c[1]*x + c[2]*x*x + ...
func polynomial(x float64, c ...float64) (y float64) {
	for _, k := range slices.Backward(c) {
		y = float64(y*x) + k
	}
	return y
}

// logPoints has 1/c and log(c) for a point c in each of 16 pieces of [0.7, 1.4).
var logPoints = [16][2]float64{
	{0x1.661ec79f8f3bep+0, -0x1.57bf7808caadep-2}, {0x1.571ed4aaf883dp+0, -0x1.2bef0a7c06ddbp-2},
	{0x1.49539f0f010b0p+0, -0x1.01eae7f513a67p-2}, {0x1.3c995b0b80385p+0, -0x1.b31d8a68224e9p-3},
	{0x1.30d190c8864a5p+0, -0x1.6574f0ac07758p-3}, {0x1.25e227b0b8ea0p+0, -0x1.1aa2bc79c8100p-3},
	{0x1.1bb4a4a1a343fp+0, -0x1.a4e76ce8c0e5ep-4}, {0x1.12358f08ae5bap+0, -0x1.1973c5a611cccp-4},
	{0x1.0953f419900a7p+0, -0x1.252f438e10c1ep-5}, {1, 0},
	{0x1.e608cfd9a47acp-1, 0x1.aa5aa5df25984p-5}, {0x1.ca4b31f026aa0p-1, 0x1.c5e53aa362eb4p-4},
	{0x1.b2036576afce6p-1, 0x1.526e57720db08p-3}, {0x1.9c2d163a1aa2dp-1, 0x1.bc2860d224770p-3},
	{0x1.886e6037841edp-1, 0x1.1058bc8a07ee1p-2}, {0x1.767dcf5534862p-1, 0x1.4043057b6ee09p-2},
}

// logSingle returns logf(x), for a positive normal float32.
func logSingle(x float64) float64 {
	const lowest = 0x3f330000 // the bits of the start of the first piece
	offset := int32(math.Float32bits(float32(x))) - lowest
	exponent, point := int(offset>>23), logPoints[offset>>19&15]
	r := float64(math.Ldexp(x, -exponent)*point[0]) - 1
	base := point[1] + float64(float64(exponent)*math.Ln2)
	return toSingle(polynomial(r, base, 1, -0x1.ffffef20a4123p-2, 0x1.5575b0be00b6ap-2, -0x1.00ea348b88334p-2))
}

// sincosSingle returns sincosf(x), for a float32 from 0 to 2π.
func sincosSingle(x float64) (sin, cos float64) {
	quarters := math.Round(x * (2 / math.Pi))
	r := math.FMA(-quarters, math.Pi/2, x)
	sin = toSingle(r * polynomial(r*r, 1, -0x1.555545995a603p-3, 0x1.1107605230bc4p-7, -0x1.994eb3774cf24p-13))
	cos = toSingle(polynomial(r*r, 1, -0x1.ffffffd0c621cp-2, 0x1.55553e1068f19p-5, -0x1.6c087e89a359dp-10, 0x1.99343027bf8c3p-16))
	for range int(quarters) {
		sin, cos = cos, -sin
	}
	return sin, cos
}
