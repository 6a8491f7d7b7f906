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

// start takes the counter whose first word is c0 through two rounds.
func (r *run) start(c0 uint32) (_, _, _, _ uint32) {
	p := mul4x32a * uint64(c0)
	q := mul4x32b * uint64(uint32(p>>32)^r.firstC2)
	return uint32(q>>32) ^ r.secondC0, uint32(q), uint32(p) ^ r.secondC2, r.secondC3
}

// fillPortable sets dst, whose length is a multiple of 8, to the blocks from
// the one whose counter starts with first. That word must not wrap.
//
// It makes two blocks at a time, c and d, so that one's multiplications run
// while the other waits for its own. The compiler does not unroll loops.
func fillPortable(dst []uint32, first uint32, r *run) {
	for i := 0; i < len(dst)-7; i, first = i+8, first+2 {
		c0, c1, c2, c3 := r.start(first)
		d0, d1, d2, d3 := r.start(first + 1)
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[2])
		d0, d1, d2, d3 = round4x32(d0, d1, d2, d3, &r.keys[2])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[3])
		d0, d1, d2, d3 = round4x32(d0, d1, d2, d3, &r.keys[3])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[4])
		d0, d1, d2, d3 = round4x32(d0, d1, d2, d3, &r.keys[4])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[5])
		d0, d1, d2, d3 = round4x32(d0, d1, d2, d3, &r.keys[5])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[6])
		d0, d1, d2, d3 = round4x32(d0, d1, d2, d3, &r.keys[6])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[7])
		d0, d1, d2, d3 = round4x32(d0, d1, d2, d3, &r.keys[7])
		c0, c1, c2, c3 = round4x32(c0, c1, c2, c3, &r.keys[8])
		d0, d1, d2, d3 = round4x32(d0, d1, d2, d3, &r.keys[8])
		dst[i], dst[i+1], dst[i+2], dst[i+3] = round4x32(c0, c1, c2, c3, &r.keys[9])
		dst[i+4], dst[i+5], dst[i+6], dst[i+7] = round4x32(d0, d1, d2, d3, &r.keys[9])
	}
}
