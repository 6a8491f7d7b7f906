//go:build !amd64 || purego

package philox

const hasVector = false

func fill(dst []uint32, counter [4]uint32, key [2]uint32) {
	fillPortable(dst, counter, key)
}
