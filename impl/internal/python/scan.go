package python

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice/sluice/impl/internal/problem"
)

type tokenKind int

const (
	endOfLine tokenKind = iota
	endOfText
	word
	symbol
	literal
)

type token struct {
	Pos
	kind    tokenKind
	text    string
	literal Node
	indent  int // of the line, if the token is its first
}

// A scanner cuts the text into tokens.
type scanner struct {
	rest     string
	at       Pos
	brackets int
	tokens   []token
}

var (
	wordPattern   = regexp.MustCompile(`^[\pL_][\pL\pN_]*`)
	stringPattern = regexp.MustCompile(`^(?i:[bfru]|[bf]r|r[bf])?("""|'''|"|')`)
	numberPattern = regexp.MustCompile(`^(?i:0[box]\w*|(\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(e[+-]?\d+)?\w*)`)
	symbolPattern = regexp.MustCompile(`^(\.\.\.|->|(\*\*|//|<<|>>|[-+*/%&|^@<>=!:])=?|[~.,;()[\]{}])`)
)

func scan(text string, start Pos) []token {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF"))
	s := scanner{rest: text, at: start}
	indent := 0
	for s.rest != "" {
		startsLine := len(s.tokens) == 0 || s.last().kind == endOfLine
		switch c, size := utf8.DecodeRuneInString(s.rest); {
		case c == '\n':
			if !startsLine && s.brackets == 0 && s.last().text != "." {
				s.tokens = append(s.tokens, token{Pos: s.at})
			}
			s.skip(1)
			indent = 0
		case c == '\t':
			s.skip(1)
			indent += 8 - indent%8
		case unicode.IsSpace(c):
			s.skip(size)
			indent++
		case c == '#':
			comment, _, _ := strings.Cut(s.rest, "\n")
			s.skip(len(comment))
		case startsLine && strings.HasPrefix(s.rest, "%time "): // it runs its statement once
			s.rest, s.at.Column = s.rest[len("%time"):], s.at.Column+len("%time")
			s.skip(len(s.rest) - len(strings.TrimLeft(s.rest, " \t")))
		case startsLine && (c == '!' || c == '%'):
			line, _, _ := strings.Cut(s.rest, "\n")
			if name := strings.Fields(line)[0]; !runsNoPython(name, line) {
				s.tokens = append(s.tokens, token{Pos: s.at, kind: literal, text: name, literal: &Magic{s.at, name}, indent: indent})
			}
			s.skip(len(line))
		case c == '\\' && strings.HasPrefix(strings.TrimLeft(s.rest[1:], " \t"), "\n"):
			s.skip(strings.IndexByte(s.rest, '\n') + 1)
		default:
			t := s.token()
			if t.indent = indent; startsLine && len(s.tokens) > 0 && t.text == "." { // it continues the line before
				s.tokens = s.tokens[:len(s.tokens)-1]
			}
			s.tokens = append(s.tokens, t)
		}
	}
	if len(s.tokens) > 0 && s.last().kind != endOfLine {
		s.tokens = append(s.tokens, token{Pos: s.at})
	}
	return append(s.tokens, token{Pos: s.at, kind: endOfText, indent: -1})
}

// quietMagics are the commands of notebooks that leave the program alone.
var quietMagics = strings.Fields(`%matplotlib %pip %conda %cd %pwd %ls %cat %mkdir %rm %env %config %autoreload %tensorboard
	%tensorflow_version %%time %%capture %time`)

// runsNoPython reports whether a line of a notebook, which starts with name, can be skipped.
func runsNoPython(name, line string) bool {
	if _, field, ok := strings.Cut(line, "{"); ok && strings.ContainsAny(field, "([*") { // a notebook evaluates what is in braces
		return false
	}
	extension := strings.TrimSpace(strings.TrimPrefix(line, name))
	return name[0] == '!' || slices.Contains(quietMagics, name) ||
		(name == "%load_ext" || name == "%reload_ext") && (extension == "tensorboard" || extension == "autoreload")
}

func isNoLetter(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsNumber(c) }

func (s *scanner) last() token { return s.tokens[len(s.tokens)-1] }

// skip moves on by n bytes, and returns them.
func (s *scanner) skip(n int) string {
	text := s.rest[:n]
	for i, c := range text {
		if c == utf8.RuneError && !strings.HasPrefix(text[i:], "\uFFFD") {
			problem.Fail(s.at, "invalid UTF-8")
		}
		if s.at.Column++; c == '\n' {
			s.at = Pos{s.at.Line + 1, 1}
		}
	}
	s.rest = s.rest[n:]
	return text
}

func (s *scanner) token() token {
	t := token{Pos: s.at, kind: literal}
	// Matching a bounded piece keeps the time in step with the text's length.
	head := s.rest[:min(len(s.rest), 8)]
	if m := stringPattern.FindStringSubmatch(head); m != nil {
		t.text, t.literal = m[0], s.string(m[0], m[1])
	} else if numberPattern.MatchString(head) {
		t.text = s.skip(len(numberPattern.FindString(s.rest[:min(len(s.rest), 2*MaxBits+1)])))
		t.literal = number(t.Pos, t.text)
	} else if wordPattern.MatchString(head) {
		end := strings.IndexFunc(s.rest, isNoLetter)
		if end < 0 {
			end = len(s.rest)
		}
		t.kind, t.text = word, norm.NFKC.String(s.skip(end)) // as Python does
	} else if m := symbolPattern.FindString(head); m != "" {
		t.kind, t.text = symbol, s.skip(len(m))
		if strings.Contains("([{", m) {
			s.brackets++
		} else if strings.Contains(")]}", m) {
			s.brackets = max(s.brackets-1, 0)
		}
	} else {
		_, size := utf8.DecodeRuneInString(s.rest)
		problem.Fail(t.Pos, "the character %q cannot stand here", s.skip(size))
	}
	return t
}

func number(at Pos, text string) Node {
	lower := strings.ToLower(text)
	based := len(lower) > 1 && strings.Contains("box", lower[1:2])
	switch {
	case len(text) > 2*MaxBits: // even in binary, with underscores
		problem.Fail(at, "the number is longer than the limit of %d bits", MaxBits)
	case !based && strings.HasSuffix(lower, "j"):
		return &Other{Pos: at, What: "a complex number"}
	case !based && strings.ContainsAny(lower, ".e"):
		if f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64); err == nil {
			return &Float{at, f}
		}
	case !based && text[0] == '0' && strings.Trim(text, "0_") != "":
		// Go would read 010 as octal. Python refuses it.
	default:
		if n, ok := new(big.Int).SetString(text, 0); ok && n.BitLen() > MaxBits {
			problem.Fail(at, "the number is longer than the limit of %d bits", MaxBits)
		} else if ok {
			return &Int{at, n}
		}
	}
	problem.Fail(at, "%.40q is not a valid number", text)
	return nil
}

// string reads a literal that starts with opening, which ends in quote.
func (s *scanner) string(opening, quote string) Node {
	at := s.at
	prefix := strings.ToLower(s.skip(len(opening)))
	var value strings.Builder
	bytes, unread := strings.Contains(prefix, "b"), false
	for !strings.HasPrefix(s.rest, quote) {
		_, size := utf8.DecodeRuneInString(s.rest)
		switch {
		case size == 0 || s.rest[0] == '\n' && len(quote) == 1:
			problem.Fail(at, "the string has no closing quote")
		case s.rest[0] != '\\' || len(s.rest) == 1:
			value.WriteString(s.skip(size))
		case strings.Contains(prefix, "r"):
			_, size := utf8.DecodeRuneInString(s.rest[1:])
			value.WriteString(s.skip(1 + size))
		case s.rest[1] == '\n':
			s.skip(2)
		case s.rest[1] == '"' || s.rest[1] == '\'':
			value.WriteString(s.skip(2)[1:])
		default:
			c, _, tail, err := strconv.UnquoteChar(s.rest, 0)
			if kind := s.rest[1]; err != nil || bytes && (kind == 'u' || kind == 'U') { // Python keeps the backslash of what is no escape
				c, tail, unread = '\\', s.rest[1:], unread || strings.IndexByte("01234567NuUx", kind) >= 0
			}
			if bytes {
				value.WriteByte(byte(c))
			} else {
				value.WriteRune(c)
			}
			s.skip(len(s.rest) - len(tail))
		}
	}
	s.skip(len(quote))
	return &String{at, value.String(), strings.Contains(prefix, "f"), bytes, unread}
}
