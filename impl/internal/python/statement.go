package python

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/impl/internal/problem"
)

// Parse returns the statements of a program.
func Parse(text string) []Node { return newParser(text, Pos{1, 1}).statements(-1) }

// ParseField returns the expression that a field of an f-string starts with, and
// the "=", conversion or format after it. The field is taken to stand at start.
func ParseField(field string, start Pos) (n Node, rest string) {
	end := len(field)
	for i, depth := 0, 0; i < end; i++ {
		switch c := field[i]; {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case depth == 0 && (c == ':' || c == '!' && !strings.HasPrefix(field[i:], "!=")):
			end = i
		}
	}
	end = len(strings.TrimRight(field[:end], "= "))
	p := newParser(field[:end], start)
	if n = p.expressions(); !p.atEnd() {
		p.unexpected("the end of the field")
	}
	return n, field[end:]
}

func newParser(text string, start Pos) *parser {
	if len(text) > MaxText {
		problem.Fail(start, "the program is longer than the limit of %d bytes", MaxText)
	}
	return &parser{tokens: scan(text, start)}
}

// A parser reads tokens.
type parser struct {
	tokens []token // those left, of which the last is the end of the text
	depth  int

	indexing int // how many indices it is inside

	bound       []string // the names that have been assigned to
	annotations []Node   // a Magic for each that calls, in the statement that is being read
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != endOfText {
		p.tokens = p.tokens[1:]
	}
	return t
}

// sees reports whether the next token is one of the words or symbols.
func (p *parser) sees(texts ...string) bool {
	return p.peek().kind != literal && slices.Contains(texts, p.peek().text)
}

func (p *parser) accept(text string) bool {
	if !p.sees(text) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(strconv.Quote(text))
	}
}

func (p *parser) unexpected(want string) {
	got := fmt.Sprintf("%.40q", p.peek().text)
	if p.atEnd() {
		got = "the end"
	}
	problem.Fail(p.peek().Pos, "got %s, want %s", got, want)
}

func (p *parser) atEnd() bool { return p.peek().kind <= endOfText }

func (p *parser) name() string {
	if p.peek().kind != word {
		p.unexpected("a name")
	}
	return p.next().text
}

// nest counts one level until the function that it returns is called.
func (p *parser) nest() func() {
	if p.depth++; p.depth > MaxDepth {
		problem.Fail(p.peek().Pos, "this is nested deeper than the limit of %d", MaxDepth)
	}
	return func() { p.depth-- }
}

// statements reads the lines that are indented further than outer.
func (p *parser) statements(outer int) (all []Node) {
	around := p.annotations
	for p.peek().indent > outer {
		p.annotations = nil
		next := p.statement()
		all = append(append(all, p.annotations...), next...)
	}
	p.annotations = around
	return all
}

// annotation reads one. Whether Python evaluates it depends on where it stands.
func (p *parser) annotation() {
	before := p.tokens
	p.expression()
	if slices.ContainsFunc(before[:len(before)-len(p.tokens)], func(t token) bool { return t.kind == symbol && t.text == "(" }) {
		p.annotations = append(p.annotations, &Magic{before[0].Pos, "an annotation"})
	}
}

// seesHeader reports whether the line that starts here ends with a colon.
func (p *parser) seesHeader() bool {
	end := slices.IndexFunc(p.tokens, func(t token) bool { return t.kind <= endOfText })
	return end > 0 && p.tokens[end-1].kind == symbol && p.tokens[end-1].text == ":"
}

// block reads a colon and what it introduces.
func (p *parser) block(header token) []Node {
	defer p.nest()()
	if p.expect(":"); !p.atEnd() {
		return p.simpleStatements()
	}
	if p.next(); p.peek().indent <= header.indent {
		p.unexpected("an indented line")
	}
	return p.statements(header.indent)
}

// continues reports whether the next line carries on the statement of header with the word.
func (p *parser) continues(header token, word string) bool {
	return p.peek().indent == header.indent && p.accept(word)
}

// skipTo moves on to the next such symbol outside brackets, or to the end of the line.
func (p *parser) skipTo(symbol string) {
	for depth := 0; !p.atEnd() && (depth > 0 || !p.sees(symbol)); p.next() {
		if p.sees("(", "[", "{") {
			depth++
		} else if p.sees(")", "]", "}") {
			depth--
		}
	}
}

// words returns a function that sums up what is read from now on.
func (p *parser) words() func() Words {
	before, bound := p.tokens, len(p.bound)
	return func() Words {
		w := Words{Binds: slices.Clip(p.bound[bound:])}
		for _, t := range before[:len(before)-len(p.tokens)] {
			if s, ok := t.literal.(*String); ok && s.Format {
				w.Mentions = append(w.Mentions, s.Words().Mentions...)
			} else if t.kind == word {
				w.Mentions = append(w.Mentions, t.text)
			}
		}
		return w
	}
}

// binds notes the names in the target of an assignment, and returns it.
func (p *parser) binds(target Node) Node {
	switch t := target.(type) {
	case *Name:
		p.bound = append(p.bound, t.ID)
	case *Unary:
		p.binds(t.Operand)
	case *Sequence:
		for _, item := range t.Items {
			p.binds(item)
		}
	}
	return target
}

func (p *parser) statement() []Node {
	t := p.peek()
	define := func(name string, value Node) []Node {
		return []Node{&Assign{Pos: t.Pos, Targets: []Node{p.binds(&Name{t.Pos, name})}, Value: value}}
	}
	switch {
	case p.accept("@"):
		defer p.nest()()
		decorator := p.expression()
		if p.next(); !p.sees("def", "class", "@") {
			p.unexpected(`"def"`)
		}
		s := p.statement()[0].(*Assign)
		s.Value = &Call{t.Pos, decorator, []Argument{{Value: s.Value}}}
		return []Node{s}
	case p.accept("class"):
		name, class := p.name(), &Class{Pos: t.Pos}
		if p.accept("(") {
			for _, base := range p.arguments() {
				if n, isName := base.Value.(*Name); !isName || n.ID != "object" {
					class.Bases = append(class.Bases, base.Value)
				}
			}
		}
		class.Body = p.block(t)
		return define(name, class)
	case p.sees("while", "try"):
		s, words := &Block{Pos: t.Pos, What: t.text}, p.words()
		if p.accept("while") {
			s.Body = []Node{p.expression()}
		}
		for more := true; more; more = p.continues(t, "except") || p.continues(t, "else") || p.continues(t, "finally") {
			p.skipTo(":")
			s.Body = append(s.Body, p.block(t)...)
		}
		s.Words = words()
		return []Node{s}
	case p.accept("def"):
		f := &Function{Pos: t.Pos, Name: p.name()}
		p.expect("(")
		f.Params = p.parameters(")")
		if p.expect(")"); p.accept("->") {
			p.annotation()
		}
		words := p.words()
		f.Body = p.block(t)
		f.Words = words()
		return define(f.Name, f)
	case p.sees("match", "async") && p.seesHeader():
		for p.next(); !p.atEnd() || p.peek().kind == endOfLine && p.tokens[1].indent > t.indent; {
			p.next()
		}
		p.next()
		return []Node{&Other{Pos: t.Pos, What: strconv.Quote(t.text)}}
	case p.accept("if"):
		return p.ifStatement(t)
	case p.accept("for"):
		return p.forStatement(t)
	case p.accept("with"):
		with := &With{Pos: t.Pos}
		for more := true; more; more = p.accept(",") {
			context := Clause{Value: p.expression()}
			if p.accept("as") {
				context.Target = p.binds(p.primary())
			}
			with.Contexts = append(with.Contexts, context)
		}
		words := p.words()
		with.Body = p.block(t)
		with.Words = words()
		return []Node{with}
	}
	return p.simpleStatements()
}

func (p *parser) ifStatement(header token) []Node {
	s := &If{Pos: header.Pos, Test: p.expression()}
	words := p.words()
	if s.Then = p.block(header); p.continues(header, "elif") {
		defer p.nest()()
		s.Else = p.ifStatement(header)
	} else if p.continues(header, "else") {
		s.Else = p.block(header)
	}
	s.Words = words()
	return []Node{s}
}

func (p *parser) forStatement(header token) []Node {
	s := &For{Pos: header.Pos}
	words := p.words()
	s.Target = p.binds(p.targets())
	s.Variables = words().Binds
	p.expect("in")
	s.Over = p.expressions()
	s.Body = p.block(header)
	s.Words = words()
	if p.continues(header, "else") {
		p.block(header)
		return []Node{&Other{Pos: header.Pos, What: `"for" with "else"`}}
	}
	return []Node{s}
}

// simpleStatements reads the rest of a line.
func (p *parser) simpleStatements() (all []Node) {
	for more := true; more; more = p.accept(";") && !p.atEnd() {
		all = append(all, p.simpleStatement()...)
	}
	if !p.atEnd() {
		p.unexpected("the end of the line")
	}
	p.next()
	return all
}

func (p *parser) simpleStatement() []Node {
	t := p.peek()
	switch {
	case p.sees("import", "from"):
		return p.imports()
	case p.accept("pass"):
		return nil
	case p.accept("assert"):
		s := &Assert{t.Pos, p.expression()}
		p.skipTo(";")
		return []Node{s}
	case p.accept("del"):
		return []Node{&Delete{t.Pos, p.binds(p.targets())}}
	case p.accept("raise"):
		s := &Other{Pos: t.Pos, What: `"raise"`}
		if !p.atEnd() && !p.sees(";") {
			s.Parts = []Node{p.expression()}
			if call, ok := s.Parts[0].(*Call); ok && isException(call.Function) { // which only keeps its arguments
				s.Parts = nil
				for _, arg := range call.Args {
					s.Parts = append(s.Parts, arg.Value)
				}
			}
		}
		p.skipTo(";")
		return []Node{s}
	case p.sees("global", "nonlocal", "yield"):
		p.skipTo(";")
		return []Node{&Other{Pos: t.Pos, What: strconv.Quote(t.text)}}
	case p.sees("return", "break", "continue"):
		jump := &Jump{Pos: t.Pos, Kind: p.next().text}
		if t.text == "return" && !p.atEnd() && !p.sees(";") {
			jump.Value = p.expressions()
		}
		return []Node{jump}
	}

	first := p.expressions()
	if p.accept(":") { // an annotation
		if p.annotation(); !p.sees("=") {
			return nil
		}
	}
	if op, ok := strings.CutSuffix(p.peek().text, "="); ok && op != "" && precedence[op] > comparison {
		value := &Binary{p.next().Pos, op, first, p.expressions()}
		return []Node{&Assign{t.Pos, []Node{p.binds(first)}, value, true}}
	}
	s := &Assign{Pos: t.Pos, Value: first}
	for p.accept("=") {
		s.Targets, s.Value = append(s.Targets, p.binds(s.Value)), p.expressions()
	}
	if s.Targets == nil {
		return []Node{first}
	}
	return []Node{s}
}

// isException reports whether n is named as Python's own exceptions are.
func isException(n Node) bool {
	name, ok := n.(*Name)
	return ok && (strings.HasSuffix(name.ID, "Error") || name.ID == "Exception" || name.ID == "SystemExit")
}

func (p *parser) dottedName() string {
	var path strings.Builder
	for p.sees(".", "...") || p.peek().kind == word && !p.sees("import", "as") {
		path.WriteString(p.next().text)
	}
	return path.String()
}

func (p *parser) imports() (all []Node) {
	at, module := p.peek().Pos, ""
	if p.accept("from") {
		module = p.dottedName() + "."
	}
	p.expect("import")
	if p.accept("*") {
		return []Node{&Import{at, "*", module}}
	}
	bracketed := p.accept("(")
	for more := true; more; more = p.accept(",") && !p.sees(")") {
		path := p.dottedName()
		name, _, _ := strings.Cut(path, ".")
		if p.accept("as") {
			name = p.name()
		} else {
			path = name
		}
		all, p.bound = append(all, &Import{at, name, module + path}), append(p.bound, name)
	}
	if bracketed {
		p.expect(")")
	}
	return all
}

// parameters reads those of a def up to ")", or of a lambda up to ":".
func (p *parser) parameters(closing string) (all []Param) {
	for more := true; more && !p.sees(closing); more = p.accept(",") {
		var param Param
		if p.accept("/") {
			continue
		}
		if p.sees("*", "**") {
			param.Stars = p.next().text
		}
		if param.Stars != "*" || !p.sees(",") {
			param.Name = p.name()
		}
		if closing == ")" && p.accept(":") {
			p.annotation()
		}
		if p.accept("=") {
			param.Default = p.expression()
		}
		all = append(all, param)
	}
	return all
}
