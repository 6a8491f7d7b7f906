package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"text/scanner"
)

// Limits on the text, all far above real use.
const (
	maxText  = 1 << 20 // bytes
	maxDepth = 64      // of brackets and operators inside each other
	maxBits  = 4096    // of an integer
)

// A call is one method call as written.
type call struct {
	method
	at   position
	args []argument
}

type argument struct {
	at      position
	keyword string // empty for a positional argument
	value   value
}

// A parser reads this grammar, with one token of lookahead:
//
//	pipeline = ["tf.data.Dataset."] call {"." call}
//	call     = name "(" {[name "="] sum ","} ")"
//	sum      = product {("+" | "-") product}
//	product  = power {"*" power}
//	power    = ("+" | "-") power | atom ["**" power]
//	atom     = number | string | constant | "[" {sum ","} "]" | "(" {sum ","} ")"
//
// A last comma may be left out. After the first error, every token is the end.
type parser struct {
	scanner scanner.Scanner
	token   rune
	text    string
	at      position
	depth   int
	err     error
}

const tokenPower = scanner.Comment - 1 // "**"

func parseCalls(text string) ([]call, error) {
	if len(text) > maxText {
		return nil, position{1, 1}.errorf("the pipeline is longer than the limit of %d bytes", maxText)
	}
	p := new(parser)
	p.scanner.Init(strings.NewReader(text))
	p.scanner.Mode = scanner.ScanIdents | scanner.ScanInts | scanner.ScanFloats
	p.scanner.Error = func(s *scanner.Scanner, message string) {
		p.fail(position{s.Pos().Line, s.Pos().Column}, "%s", message)
	}
	p.advance()

	for _, prefix := range []string{"tf", "data", "Dataset"} {
		if p.token == scanner.Ident && p.text == prefix {
			p.advance()
			p.expect('.', `"."`)
		}
	}
	calls := []call{p.call(sources, "a pipeline starts with one of")}
	for p.accept('.') {
		calls = append(calls, p.call(transforms, "want one of"))
	}
	p.expect(scanner.EOF, `"." or the end`)
	return calls, p.err
}

func (p *parser) fail(at position, format string, args ...any) {
	if p.err == nil {
		p.err = at.errorf(format, args...)
	}
	p.token = scanner.EOF
}

func (p *parser) advance() {
	p.token = p.scanner.Scan()
	p.text = p.scanner.TokenText()
	p.at = position{max(p.scanner.Line, 1), max(p.scanner.Column, 1)}
	switch {
	case p.err != nil:
		p.token = scanner.EOF
	case p.token == '*' && p.scanner.Peek() == '*':
		p.scanner.Next()
		p.token, p.text = tokenPower, "**"
	case p.token == '\\' && (p.scanner.Peek() == '\n' || p.scanner.Peek() == '\r'):
		p.advance() // a continued line
	}
}

func (p *parser) accept(token rune) bool {
	if p.token != token {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(token rune, want string) {
	if !p.accept(token) {
		p.unexpected(want)
	}
}

func (p *parser) unexpected(want string) {
	got := fmt.Sprintf("%.40q", p.text)
	if p.token == scanner.EOF {
		got = "the end"
	}
	p.fail(p.at, "got %s, want %s", got, want)
}

func (p *parser) name() string {
	name := p.text
	p.expect(scanner.Ident, "a name")
	return name
}

func (p *parser) dottedName() string {
	names := []string{p.name()}
	for p.accept('.') {
		names = append(names, p.name())
	}
	return strings.Join(names, ".")
}

// call reads a call of one of the methods. An unknown one is reported before
// its arguments, which may be any Python at all.
func (p *parser) call(methods []method, hint string) call {
	c := call{at: p.at}
	name := p.name()
	var names []string
	for _, m := range methods {
		names = append(names, m.name)
		if m.name == name {
			c.method = m
		}
	}
	if c.name == "" {
		p.fail(c.at, "unknown method %.40q: %s %s", name, hint, strings.Join(names, ", "))
	}
	p.expect('(', `"("`)
	p.commaList(')', func() {
		arg := argument{at: p.at}
		if p.token == scanner.Ident && p.beforeEquals() {
			if arg.keyword = p.name(); !slices.Contains(c.params, arg.keyword) {
				p.fail(arg.at, "unknown argument %.40q: %s takes %s", arg.keyword, c.name, strings.Join(c.params, ", "))
			}
			p.advance()
		}
		arg.value = p.sum()
		c.args = append(c.args, arg)
	})
	return c
}

// beforeEquals reports whether the token after this one is "=".
func (p *parser) beforeEquals() bool {
	for strings.ContainsRune(" \t\r\n", p.scanner.Peek()) {
		p.scanner.Next()
	}
	return p.scanner.Peek() == '='
}

// commaList reads items up to the closing bracket, and reports whether there
// was a comma.
func (p *parser) commaList(closing rune, item func()) (comma bool) {
	for p.token != closing && p.token != scanner.EOF {
		item()
		if !p.accept(',') {
			break
		}
		comma = true
	}
	p.expect(closing, fmt.Sprintf(`"," or "%c"`, closing))
	return comma
}
