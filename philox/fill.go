package philox

// A run is the work that consecutive blocks have in common while only the first
// word of their counter changes. That is the key of each round, and half of the
// first two rounds: Q in the first and P in the second do not depend on c0.
type run struct {
	keys [Rounds][2]uint32

	// What the first round mixes into c2, what the second mixes into c0 and c2,
	// and c3 after the second.
	firstC2, secondC0, secondC2, secondC3 uint32
}

func (r *run) init(counter [4]uint32, key [2]uint32) {
	for i := range uint32(Rounds) {
		r.keys[i][0], r.keys[i][1] = key[0]+i*bump32a, key[1]+i*bump32b
	}
	q := mul4x32b * uint64(counter[2])
	p := mul4x32a * uint64(uint32(q>>32)^counter[1]^key[0])
	r.firstC2 = counter[3] ^ key[1]
	r.secondC0 = uint32(q) ^ r.keys[1][0]
	r.secondC2 = uint32(p>>32) ^ r.keys[1][1]
	r.secondC3 = uint32(p)
}

// fillPortable sets dst, whose length is a multiple of 4, to the blocks from
// the one whose counter starts with first. That word must not wrap.
func fillPortable(dst []uint32, first uint32, r *run) {
	p := mul4x32a * uint64(first)
	for i := 0; i < len(dst)-3; i, p = i+4, p+mul4x32a {
		q := mul4x32b * uint64(uint32(p>>32)^r.firstC2)
		c0, c1, c2, c3 := uint32(q>>32)^r.secondC0, uint32(q), uint32(p)^r.secondC2, r.secondC3
		// The compiler does not unroll loops.
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[2])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[3])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[4])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[5])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[6])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[7])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[8])
		dst[i], dst[i+1], dst[i+2], dst[i+3] = round4x32(c0, c1, c2, c3, &r.keys[9])
	}
}
