//go:build !purego

package philox

import "golang.org/x/sys/cpu"

// vectorWords is how many words the vector code makes at a time: 16 blocks.
const vectorWords = 64

var hasVector = cpu.X86.HasAVX2

// fill does what fillPortable does, with vector code for as much as it can.
func fill(dst []uint32, counter [4]uint32, key [2]uint32) {
	if n := len(dst) &^ (vectorWords - 1); n > 0 && hasVector {
		var keys [Rounds][2]uint32
		for i := range uint32(Rounds) {
			keys[i][0], keys[i][1] = key[0]+i*bump32a, key[1]+i*bump32b
		}
		fillAVX2(dst[:n], &counter, &keys)
		dst = dst[n:]
		counter[0] += uint32(n / 4)
	}
	fillPortable(dst, counter, key)
}

// fillAVX2 needs the length of dst to be a positive multiple of vectorWords,
// and the key of each round.
//
//go:noescape
func fillAVX2(dst []uint32, counter *[4]uint32, keys *[Rounds][2]uint32)
