// Package protocol is all that a rewritten program and the scheduler know of each other.
package protocol

import _ "embed"

// Source is the text of protocol.go.
//
//go:embed protocol.go
var Source string
