package python

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/impl/internal/problem"
)

const (
	negation   = 3 // the precedence of "not"
	comparison = 4
)

var precedence = map[string]int{
	"or": 1, "and": 2,
	"<": comparison, "<=": comparison, ">": comparison, ">=": comparison, "==": comparison, "!=": comparison,
	"in": comparison, "not": comparison, "is": comparison,
	"|": 5, "^": 6, "&": 7, "<<": 8, ">>": 8, "+": 9, "-": 9, "*": 10, "/": 10, "//": 10, "%": 10, "@": 10,
}

var keywords = strings.Fields(`and as assert async await break class continue def del elif else except finally for
	from global if import in is lambda nonlocal not or pass raise return try while with yield`)

// expressions reads one expression, or a tuple without brackets.
func (p *parser) expressions() Node { return p.bareTuple(p.item) }

// targets reads what a "for" assigns to.
func (p *parser) targets() Node { return p.bareTuple(p.primary) }

func (p *parser) bareTuple(item func() Node) Node {
	at, first := p.peek().Pos, item()
	if !p.sees(",") {
		return first
	}
	tuple := &Sequence{at, []Node{first}, true}
	for p.accept(",") && !p.atEnd() && !p.sees("=", ";", "in", "]") && (!p.sees(":") || p.indexing > 0) {
		tuple.Items = append(tuple.Items, item())
	}
	return tuple
}

// item reads an expression that may be unpacked with stars.
func (p *parser) item() Node {
	if t := p.peek(); p.accept("*") || p.accept("**") {
		return &Unary{t.Pos, t.text, p.expression()}
	}
	return p.expression()
}

func (p *parser) expression() Node {
	defer p.nest()()
	at := p.peek().Pos
	if p.accept("lambda") {
		f := &Function{Pos: at, Name: "lambda", Params: p.parameters(":")}
		p.expect(":")
		words := p.words()
		f.Body = []Node{&Jump{at, "return", p.expression()}}
		f.Words = words()
		return f
	}
	value := p.binary(1)
	if _, isName := value.(*Name); isName && p.accept(":=") {
		return &Assign{Pos: at, Targets: []Node{p.binds(value)}, Value: p.expression()}
	}
	if !p.accept("if") {
		return value
	}
	test := p.binary(1)
	p.expect("else")
	return &Conditional{at, test, value, p.expression()}
}

// binary reads operators of at least the given precedence.
func (p *parser) binary(least int) Node {
	var left Node
	var compared *Binary // the latest comparison
	if t := p.peek(); least <= negation && p.accept("not") {
		done := p.nest()
		left = &Unary{t.Pos, "not", p.binary(negation)}
		done()
	} else {
		left = p.unary()
	}
	for p.peek().kind != literal && precedence[p.peek().text] >= least {
		t := p.next()
		op, level := t.text, precedence[t.text]
		if op == "not" {
			p.expect("in")
			op = "not in"
		} else if op == "is" && p.accept("not") {
			op = "is not"
		}
		right := p.binary(level + 1)
		latest := &Binary{t.Pos, op, left, right}
		if level == comparison && compared != nil { // a < b < c evaluates b once
			middle := &Name{t.Pos, t.Pos.String()} // which no program can spell
			compared.Right = &Assign{Pos: t.Pos, Targets: []Node{middle}, Value: compared.Right}
			left, latest.Left = &Binary{t.Pos, "and", left, latest}, middle
		} else {
			left = latest
		}
		if compared = nil; level == comparison {
			compared = latest
		}
	}
	return left
}

func (p *parser) unary() Node {
	if t := p.peek(); p.sees("-", "+", "~") {
		defer p.nest()()
		p.next()
		return &Unary{t.Pos, t.text, p.unary()}
	}
	base := p.primary()
	if t := p.peek(); p.accept("**") {
		defer p.nest()()
		return &Binary{t.Pos, "**", base, p.unary()}
	}
	return base
}

// primary reads an atom with its attributes, calls and indices.
func (p *parser) primary() Node {
	for n := p.atom(); ; {
		switch at := p.peek().Pos; {
		case p.accept("."):
			n = &Attribute{p.peek().Pos, n, p.name()}
		case p.accept("("):
			n = &Call{n.At(), n, p.arguments()}
		case p.accept("["):
			p.indexing++
			n = &Index{at, n, p.bareTuple(p.key)}
			p.indexing--
			p.expect("]")
		default:
			return n
		}
	}
}

func (p *parser) key() Node {
	at := p.peek().Pos
	bound := func() Node {
		if p.sees(":", ",", "]") {
			return nil
		}
		return p.expression()
	}
	s := &Slice{Pos: at}
	if !p.sees(":") {
		s.Start = p.expression()
	}
	if !p.accept(":") {
		return s.Start
	}
	if s.Stop = bound(); p.accept(":") {
		s.Step = bound()
	}
	return s
}

// commaList reads items up to the closing bracket, and reports whether there was a comma.
func (p *parser) commaList(closing string, item func()) (comma bool) {
	for !p.sees(closing) {
		if item(); !p.accept(",") {
			break
		}
		comma = true
	}
	if !p.accept(closing) {
		p.unexpected(fmt.Sprintf(`"," or %q`, closing))
	}
	return comma
}

func (p *parser) arguments() (all []Argument) {
	named := false
	p.commaList(")", func() {
		arg := Argument{Pos: p.peek().Pos}
		if p.peek().kind == word && p.tokens[1].text == "=" {
			arg.Keyword, named = p.name(), true
			p.next()
		} else if named && !p.sees("*", "**") {
			problem.Fail(arg.Pos, "a positional argument follows a keyword argument")
		}
		words := p.words()
		arg.Value = p.comprehended(p.item(), AGenerator, words)
		all = append(all, arg)
	})
	return all
}

// comprehended reads the clauses that make item part of a comprehension, if any follow.
func (p *parser) comprehended(item Node, makes Collection, words func() Words) Node {
	if !p.sees("for") {
		return item
	}
	c := &Comprehension{Pos: item.At(), Item: item, Makes: makes}
	for p.sees("for", "if") {
		var clause Clause
		if p.next().text == "for" {
			clause.Target = p.targets()
			p.expect("in")
		}
		clause.Value = p.binary(1)
		c.Clauses = append(c.Clauses, clause)
	}
	c.Words = words()
	return c
}

func (p *parser) atom() Node {
	switch t := p.peek(); {
	case t.kind == literal:
		return p.literal()
	case t.kind == word && !slices.Contains(keywords, t.text):
		return &Name{t.Pos, p.name()}
	case p.accept("..."):
		return &Name{t.Pos, "Ellipsis"}
	case p.accept("("):
		return p.sequence(t.Pos, ")")
	case p.accept("["):
		return p.sequence(t.Pos, "]")
	case p.accept("{"):
		return p.dict(t.Pos)
	}
	p.unexpected("a value")
	return nil
}

var doubleBraces = strings.NewReplacer("{", "{{", "}", "}}")

// literal reads a number, or strings that stand side by side.
func (p *parser) literal() Node {
	first := p.next().literal
	s, ok := first.(*String)
	if !ok {
		return first
	}
	parts, format := []*String{s}, s.Format
	for next, ok := p.peek().literal.(*String); ok; next, ok = p.peek().literal.(*String) {
		parts, format = append(parts, next), format || next.Format
		p.next()
	}
	var joined strings.Builder
	for _, part := range parts {
		if format && !part.Format {
			doubleBraces.WriteString(&joined, part.Value)
		} else {
			joined.WriteString(part.Value)
		}
	}
	return &String{s.Pos, joined.String(), format, s.Bytes, slices.ContainsFunc(parts, func(s *String) bool { return s.Unread })}
}

func (p *parser) sequence(at Pos, closing string) Node {
	s := &Sequence{Pos: at, Tuple: closing == ")"}
	comprehension, makes := false, AList
	if s.Tuple {
		makes = AGenerator
	}
	comma := p.commaList(closing, func() {
		words := p.words()
		item := p.item()
		comprehension = p.sees("for")
		s.Items = append(s.Items, p.comprehended(item, makes, words))
	})
	if !comma && len(s.Items) == 1 && (s.Tuple || comprehension) {
		return s.Items[0]
	}
	return s
}

func (p *parser) dict(at Pos) Node {
	d := &Dict{Pos: at}
	var others []Node // what is no plain pair
	p.commaList("}", func() {
		words := p.words()
		key := p.item()
		if !p.accept(":") {
			others = append(others, p.comprehended(key, AList, words))
		} else if value := p.expression(); p.sees("for") {
			others = append(others, p.comprehended(&Sequence{at, []Node{key, value}, true}, ADict, words))
		} else {
			d.Keys, d.Values = append(d.Keys, key), append(d.Values, value)
		}
	})
	if others == nil {
		return d
	}
	if c, ok := others[0].(*Comprehension); ok && c.Makes == ADict && len(others) == 1 && d.Keys == nil {
		return c
	}
	return &Other{at, "a set, or a dict with **", append(others, d)}
}
