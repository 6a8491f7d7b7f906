//go:build !purego

package philox

// vectorPaths holds the switch of each kind of vector code.
var vectorPaths = map[string]*bool{"avx2": &hasAVX2, "avx512": &hasAVX512}
