// Package philox implements the Philox counter-based random number generators
// of Salmon, Moraes, Dror and Shaw ("Parallel random numbers: as easy as 1, 2,
// 3", SC11), and the seeded stream of samples that TensorFlow builds on them.
//
//	s := philox.NewStream(1, 2)
//	s.Skip(1 << 60) // constant time
//	x := s.Uint32()
//
// A Philox generator is a pure function from a counter and a key to a block of
// random words. [Block2x32], [Block4x32], [Block2x64] and [Block4x64] are those
// functions, and [Stream] reads one block after another.
//
// The output is part of the API: it is the same on every platform and will not
// change. It is not fit for cryptography.
package philox

import "math/bits"

// Rounds is the usual number of rounds, and the number that [Stream] uses.
// The paper finds 7 enough for the four-word generators, without a margin.
const Rounds = 10

// The multipliers of each generator.
const (
	mul2x32  = 0xD256D193
	mul4x32a = 0xD2511F53
	mul4x32b = 0xCD9E8D57
	mul2x64  = 0xD2B74407B1CE6E93
	mul4x64a = 0xD2E7470EE14C6C93
	mul4x64b = 0xCA5A826395121157
)

// What each round adds to the words of the key: the fractional bits of the
// golden ratio and of the square root of 3.
const (
	bump64a = 0x9E3779B97F4A7C15
	bump64b = 0xBB67AE8584CAA73B
	bump32a = bump64a >> 32
	bump32b = bump64b >> 32
)

// Block2x32 returns the Philox2x32 block for a counter and a key. With no
// rounds, or a negative number, the block is the counter.
func Block2x32(counter [2]uint32, key uint32, rounds int) [2]uint32 {
	c0, c1 := counter[0], counter[1]
	for range rounds {
		hi, lo := bits.Mul32(mul2x32, c0)
		c0, c1 = hi^c1^key, lo
		key += bump32a
	}
	return [2]uint32{c0, c1}
}

// Block4x32 returns the Philox4x32 block for a counter and a key. With no
// rounds, or a negative number, the block is the counter.
func Block4x32(counter [4]uint32, key [2]uint32, rounds int) [4]uint32 {
	c0, c1, c2, c3 := counter[0], counter[1], counter[2], counter[3]
	for range rounds {
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &key)
		key[0] += bump32a
		key[1] += bump32b
	}
	return [4]uint32{c0, c1, c2, c3}
}

func round4x32(c0, c1, c2, c3 uint32, key *[2]uint32) (_, _, _, _ uint32) {
	p, q := mul4x32a*uint64(c0), mul4x32b*uint64(c2)
	return c1 ^ key[0] ^ uint32(q>>32), uint32(q), c3 ^ key[1] ^ uint32(p>>32), uint32(p)
}

// Block2x64 returns the Philox2x64 block for a counter and a key. With no
// rounds, or a negative number, the block is the counter.
func Block2x64(counter [2]uint64, key uint64, rounds int) [2]uint64 {
	c0, c1 := counter[0], counter[1]
	for range rounds {
		hi, lo := bits.Mul64(mul2x64, c0)
		c0, c1 = hi^c1^key, lo
		key += bump64a
	}
	return [2]uint64{c0, c1}
}

// Block4x64 returns the Philox4x64 block for a counter and a key. With no
// rounds, or a negative number, the block is the counter.
func Block4x64(counter [4]uint64, key [2]uint64, rounds int) [4]uint64 {
	c0, c1, c2, c3 := counter[0], counter[1], counter[2], counter[3]
	k0, k1 := key[0], key[1]
	for range rounds {
		phi, plo := bits.Mul64(mul4x64a, c0)
		qhi, qlo := bits.Mul64(mul4x64b, c2)
		c0, c1, c2, c3 = qhi^c1^k0, qlo, phi^c3^k1, plo
		k0 += bump64a
		k1 += bump64b
	}
	return [4]uint64{c0, c1, c2, c3}
}
