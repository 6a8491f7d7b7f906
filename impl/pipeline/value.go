package pipeline

import (
	"math/big"
	"strconv"
	"strings"
	"text/scanner"
	"unicode"

	"github.com/sluice/sluice/impl/dataset"
)

// A value is a Python literal. The zero value is None.
type value struct {
	at    position
	kind  kind
	bool  bool
	int   *big.Int
	float float64
	text  string
	items []value
}

type kind int

const (
	kindNone kind = iota
	kindBool
	kindInt
	kindFloat
	kindString
	kindList
	kindTuple
)

func (k kind) String() string {
	return []string{"None", "True or False", "an integer", "a float", "a string", "a list", "a tuple"}[k]
}

func (v value) isSequence() bool { return v.kind == kindList || v.kind == kindTuple }

var constants = map[string]value{
	"None":                         {},
	"True":                         {kind: kindBool, bool: true},
	"False":                        {kind: kindBool},
	"tf.data.INFINITE_CARDINALITY": {kind: kindInt, int: big.NewInt(-1)},
	"tf.data.UNKNOWN_CARDINALITY":  {kind: kindInt, int: big.NewInt(dataset.WholeInput)},
}

func (p *parser) sum() value {
	v := p.product()
	for {
		switch {
		case p.accept('+'):
			v = p.arithmetic(v, p.product(), (*big.Int).Add)
		case p.accept('-'):
			v = p.arithmetic(v, p.product(), (*big.Int).Sub)
		default:
			return v
		}
	}
}

func (p *parser) product() value {
	v := p.power()
	for p.accept('*') {
		v = p.arithmetic(v, p.power(), (*big.Int).Mul)
	}
	return v
}

func (p *parser) power() value {
	at := p.at
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > maxDepth {
		p.fail(at, "values are nested deeper than the limit of %d", maxDepth)
	}

	if p.token == '+' || p.token == '-' {
		sign := int64(1)
		if p.token == '-' {
			sign = -1
		}
		p.advance()
		v := p.power()
		if v.kind == kindFloat {
			return value{at: at, kind: kindFloat, float: float64(sign) * v.float}
		}
		return p.arithmetic(value{at: at, kind: kindInt, int: big.NewInt(sign)}, v, (*big.Int).Mul)
	}
	v := p.atom()
	if !p.accept(tokenPower) {
		return v
	}
	return p.arithmetic(v, p.power(), func(z, base, exponent *big.Int) *big.Int {
		if exponent.Sign() < 0 {
			p.fail(at, "the exponent is negative")
			return z
		}
		if !exponent.IsInt64() || exponent.Int64() > maxBits/int64(max(base.BitLen()-1, 1)) {
			p.tooBig(at)
			return z
		}
		return z.Exp(base, exponent, nil)
	})
}

func (p *parser) arithmetic(x, y value, op func(z, x, y *big.Int) *big.Int) value {
	for _, v := range []value{x, y} {
		if v.kind != kindInt {
			p.fail(v.at, "arithmetic is only for integers, not for %v", v.kind)
			return value{}
		}
	}
	return p.integer(x.at, op(new(big.Int), x.int, y.int))
}

func (p *parser) integer(at position, n *big.Int) value {
	if n.BitLen() > maxBits {
		p.tooBig(at)
		return value{}
	}
	return value{at: at, kind: kindInt, int: n}
}

func (p *parser) tooBig(at position) {
	p.fail(at, "the number is longer than the limit of %d bits", maxBits)
}

func (p *parser) atom() value {
	v := value{at: p.at}
	item := func() { v.items = append(v.items, p.sum()) }
	switch p.token {
	case scanner.Int, scanner.Float:
		v = p.number()
		p.advance()
	case '"', '\'':
		v.kind, v.text = kindString, p.restOfString(p.token)
		p.advance()
	case scanner.Ident:
		name := p.dottedName()
		constant, ok := constants[name]
		if !ok {
			p.fail(v.at, "unknown name %.60q", name)
		}
		constant.at = v.at
		return constant
	case '[':
		p.advance()
		v.kind = kindList
		p.commaList(']', item)
	case '(':
		p.advance()
		v.kind = kindTuple
		if comma := p.commaList(')', item); !comma && len(v.items) == 1 {
			return v.items[0]
		}
	default:
		p.unexpected("a value")
	}
	return v
}

func (p *parser) number() value {
	text := p.text
	switch {
	case len(text) > 2*maxBits: // even in binary, with underscores
		p.tooBig(p.at)
		return value{}
	case p.token == scanner.Float:
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return value{at: p.at, kind: kindFloat, float: f}
		}
	case text[0] == '0' && strings.Trim(text, "0_") != "" && !strings.ContainsAny(text, "xXoObB"):
		// Go would read 010 as octal. Python refuses it.
	default:
		if n, ok := new(big.Int).SetString(text, 0); ok {
			return p.integer(p.at, n)
		}
	}
	p.fail(p.at, "%.40q is not a valid number", text)
	return value{}
}

// restOfString reads a string whose opening quote is the present token. It may
// hold only printable characters, so it is always safe to show.
func (p *parser) restOfString(quote rune) string {
	var text strings.Builder
	for p.err == nil {
		c := p.scanner.Next()
		switch {
		case c == quote:
			return text.String()
		case c == scanner.EOF:
			p.fail(p.at, "the string has no closing quote")
		case c == '\\':
			if c = p.scanner.Next(); c != '\\' && c != '\'' && c != '"' {
				p.fail(p.at, `the only escapes in a string are \\, \' and \"`)
			}
		case !unicode.IsGraphic(c):
			p.fail(p.at, "the string holds the unprintable character %q", c)
		}
		text.WriteRune(c)
	}
	return ""
}
