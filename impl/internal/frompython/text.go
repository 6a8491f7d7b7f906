package frompython

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/sluice/sluice/impl/internal/python"
	"github.com/sluice/sluice/spec/tensor"
)

// This file makes strings: of literals, and of integers, as in the names of files.

var (
	placeholder = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}`)
	padding     = regexp.MustCompile(`^(?::(0\d{1,2})?d?)?$`)
)

func init() {
	builtins["str"] = known(func(c *call, v value) value {
		if s, ok := formatted(v, ""); ok {
			c.Allocate(c.at, int64(len(s)), 1)
			return text(s)
		}
		return unknownAt(c.at, "sluice does not make a string of %s", v.kind())
	})
}

func formatted(v value, format string) (_ string, ok bool) {
	switch v := v.(type) {
	case integer:
		if parts := padding.FindStringSubmatch(format); parts != nil {
			return fmt.Sprintf("%"+parts[1]+"d", v.Int), true
		}
	case text:
		return string(v), format == ""
	}
	return "", false
}

func (m *machine) stringLiteral(n *python.String, in *scope) (v value) {
	switch {
	case n.Format:
		v = m.formatString(n, in)
	case n.Bytes: // which equal no string, and act as NumPy's do in a tensor
		v = m.constant(tensor.Scalar(n.Value), true)
	default:
		v = text(n.Value)
	}
	if n.Unread {
		return unknownAt(n.Pos, "sluice does not read an escape in this string")
	}
	return v
}

// formatString evaluates an f-string such as f"{prefix}-{i:05d}".
func (m *machine) formatString(n *python.String, in *scope) value {
	var u *unknown
	unparsed := strings.ContainsAny(placeholder.ReplaceAllString(n.Value, ""), "{}") // a field within a field
	m.Step(n.Pos, int64(len(n.Value)))
	result := placeholder.ReplaceAllStringFunc(n.Value, func(field string) string {
		if field == "{{" || field == "}}" {
			return field[:1]
		}
		s, ok := "", false
		var e python.Node
		var format string
		if m.Attempt(func() { e, format = python.ParseField(field[1:len(field)-1], n.Pos) }) == nil {
			s, ok = formatted(m.evaluate(e, in), format)
		} else {
			unparsed = true
		}
		if m.Allocate(n.Pos, int64(len(s)), 1); !ok {
			u = unknownAt(n.Pos, "sluice does not format %.40q", field)
		}
		return s
	})
	if unparsed {
		u = unknownAt(n.Pos, "sluice does not read this f-string")
		m.skip(n.Pos, n.Words(), u, in)
	}
	if u != nil {
		m.release(everything)
		return u
	}
	m.Allocate(n.Pos, int64(len(n.Value)), 1)
	return text(result)
}
