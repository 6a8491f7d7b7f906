//go:build !purego

package philox

import "golang.org/x/sys/cpu"

// vectorWords is how many words the vector code makes at a time: 16 blocks.
const vectorWords = 64

var hasVector = cpu.X86.HasAVX2

// fill does what fillPortable does, with vector code for as much as it can.
func fill(dst []uint32, first uint32, r *run) {
	if n := len(dst) &^ (vectorWords - 1); n > 0 && hasVector {
		fillAVX2(dst[:n], first, r)
		dst, first = dst[n:], first+uint32(n/4)
	}
	fillPortable(dst, first, r)
}

// fillAVX2 needs the length of dst to be a positive multiple of vectorWords.
//
//go:noescape
func fillAVX2(dst []uint32, first uint32, r *run)
