//go:build !purego

package philox

import "golang.org/x/sys/cpu"

// How many words each kind of vector code makes at a time.
const (
	avx2Words   = 64
	avx512Words = 128
)

var hasAVX2, hasAVX512 = cpu.X86.HasAVX2, cpu.X86.HasAVX512F

// fill does what fillPortable does, with the widest vector code for as much as it can.
func fill(dst []uint32, first uint32, r *run) {
	if n := len(dst) &^ (avx512Words - 1); n > 0 && hasAVX512 {
		fillAVX512(dst[:n], first, r)
		dst, first = dst[n:], first+uint32(n/4)
	}
	if n := len(dst) &^ (avx2Words - 1); n > 0 && hasAVX2 {
		fillAVX2(dst[:n], first, r)
		dst, first = dst[n:], first+uint32(n/4)
	}
	fillPortable(dst, first, r)
}

// fillAVX2 needs the length of dst to be a positive multiple of avx2Words.
//
//go:noescape
func fillAVX2(dst []uint32, first uint32, r *run)

// fillAVX512 needs the length of dst to be a positive multiple of avx512Words.
//
//go:noescape
func fillAVX512(dst []uint32, first uint32, r *run)
