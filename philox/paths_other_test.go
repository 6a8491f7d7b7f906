//go:build !amd64 || purego

package philox

var vectorPaths map[string]*bool
