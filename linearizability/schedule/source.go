package schedule

import "embed"

// Source is that of the packages which sluice test links into every test. It may also
// hold tests, and this file, which are no part of them.
//
//go:embed *.go testrun/*.go internal/protocol/protocol.go internal/bubble/*.go
var Source embed.FS
