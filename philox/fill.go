package philox

// fillPortable sets dst, whose length is a multiple of 4, to the 10-round
// blocks from the given counter on. The counter's first word must not wrap.
func fillPortable(dst []uint32, counter [4]uint32, key [2]uint32) {
	for ; len(dst) >= 4; dst = dst[4:] {
		*(*[4]uint32)(dst) = Block4x32(counter, key, Rounds)
		counter[0]++
	}
}

func fill(dst []uint32, counter [4]uint32, key [2]uint32) { fillPortable(dst, counter, key) }
