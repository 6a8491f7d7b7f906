// Package fuzz holds sluice's native fuzz targets and the inputs that once made
// them fail. It has no API.
//
//	go test ./fuzz -run '^$' -fuzz '^FuzzQueues$' -fuzztime 2m
//
// Some targets run a program on the implementation and on the model, and
// compare them. The others give bytes to a parser. Plain go test runs every
// target on its seeds and on the findings in testdata/fuzz. docs/fuzzing.md
// lists the targets, and says how a finding becomes a regression test.
package fuzz
