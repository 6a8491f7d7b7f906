package philox

// fillPortable sets dst, whose length is a multiple of 4, to the 10-round
// blocks from the given counter on. The counter's first word must not wrap.
//
// The compiler neither unrolls a loop nor moves work out of one, so both are
// done by hand. Only c0 differs from block to block, which leaves one product
// of the first round and one of the second the same for all.
func fillPortable(dst []uint32, counter [4]uint32, key [2]uint32) {
	k0, k1 := key[0], key[1]
	q := mul4x32b * uint64(counter[2])
	p := mul4x32a * uint64(counter[1]^k0^uint32(q>>32))
	fixed0 := uint32(q) ^ (k0 + bump32a)
	fixed1 := counter[3] ^ k1
	fixed2 := uint32(p>>32) ^ (k1 + bump32b)
	fixed3 := uint32(p)

	p = mul4x32a * uint64(counter[0])
	for i := 0; i < len(dst)-3; i, p = i+4, p+mul4x32a {
		q := mul4x32b * uint64(fixed1^uint32(p>>32))
		c0, c1, c2, c3 := fixed0^uint32(q>>32), uint32(q), fixed2^uint32(p), fixed3
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, k0, k1, 2)
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, k0, k1, 3)
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, k0, k1, 4)
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, k0, k1, 5)
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, k0, k1, 6)
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, k0, k1, 7)
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, k0, k1, 8)
		dst[i], dst[i+1], dst[i+2], dst[i+3] = round4x32(c0, c1, c2, c3, k0, k1, 9)
	}
}
