//go:build !amd64 || purego

package philox

func fill(dst []uint32, first uint32, r *run) {
	fillPortable(dst, first, r)
}
