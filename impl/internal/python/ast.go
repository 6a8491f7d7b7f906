// Package python parses the Python that people paste: the expressions and
// statements of a script, with the line and column of each. It runs nothing.
// On a mistake it stops as package problem says.
//
// It is more lenient than Python in what pasting breaks. Statements may be
// indented further than their neighbours, a line that starts or ends with a dot
// continues a chain of calls, and the lines of notebooks that run no Python are skipped.
//
// No Go library would do. Starlark has no ** and no import, and gpython, which
// reads Python 3.4, has no 1_000 and no f-strings.
package python

import (
	"fmt"
	"math/big"
	"strings"
)

// Limits on the text, all far above real use.
const (
	MaxText  = 1 << 20 // bytes
	MaxDepth = 200     // of brackets, blocks and unary operators inside each other
	MaxBits  = 4096    // of an integer
)

// A Pos is a place in the text, counted from 1 in characters.
type Pos struct{ Line, Column int }

// At returns p. Every node embeds its Pos.
func (p Pos) At() Pos { return p }

func (p Pos) String() string { return fmt.Sprintf("line %d, column %d", p.Line, p.Column) }

// A Node is an expression or a statement.
type Node interface{ At() Pos }

// The expressions.
type (
	// Name is a variable, or None, True or False.
	Name struct {
		Pos
		ID string
	}
	// Int is an integer literal.
	Int struct {
		Pos
		Value *big.Int
	}
	// Float is a floating-point literal.
	Float struct {
		Pos
		Value float64
	}
	// String is a string literal. If Format is set, it is an f-string.
	String struct {
		Pos
		Value  string
		Format bool
		Bytes  bool // it is b"..."
		Unread bool // it has a rare escape, which Value leaves as it is written
	}
	// Sequence is a list or a tuple.
	Sequence struct {
		Pos
		Items []Node
		Tuple bool
	}
	// Dict is {Keys[0]: Values[0], ...}.
	Dict struct {
		Pos
		Keys, Values []Node
	}
	// Comprehension is [Item for ... in ... if ...], in any brackets. In that of a
	// dict, Item is a tuple of the key and the value.
	Comprehension struct {
		Pos
		Item    Node
		Clauses []Clause
		Makes   Collection
		Words
	}
	// Attribute is Of.Name. Its place is that of the name.
	Attribute struct {
		Pos
		Of   Node
		Name string
	}
	// Index is Of[Key].
	Index struct {
		Pos
		Of, Key Node
	}
	// Slice is a key of the form Start:Stop:Step, of which any may be nil.
	Slice struct {
		Pos
		Start, Stop, Step Node
	}
	// Call is Function(Args...). Its place is that of Function. A decorator is one too.
	Call struct {
		Pos
		Function Node
		Args     []Argument
	}
	// Unary has the Op "-", "+", "~" or "not", or the "*" or "**" that unpacks.
	Unary struct {
		Pos
		Op      string
		Operand Node
	}
	// Binary is arithmetic, a comparison, "and" or "or".
	Binary struct {
		Pos
		Op          string
		Left, Right Node
	}
	// Conditional is Then if Test else Else.
	Conditional struct {
		Pos
		Test, Then, Else Node
	}
	// Function is a lambda, or the value of a def.
	Function struct {
		Pos
		Name   string
		Params []Param
		Body   []Node
		Words
	}
	// Class is the value of a class statement.
	Class struct {
		Pos
		Bases []Node // and the values of its keywords, but not object
		Body  []Node
	}
	// Other is an expression or a statement that is not represented, such as a
	// set or a raise. What names it, and Parts has the expressions in it.
	Other struct {
		Pos
		What  string
		Parts []Node
	}
)

// Words sums up a body, for a reader that does not run it.
type Words struct {
	Mentions []string // every name and keyword, those in f-strings too
	Binds    []string // every name that is assigned to, in any scope
}

// A Collection is what a comprehension makes.
type Collection int

// The collections. A set is an [Other] around a list.
const (
	AList Collection = iota
	AGenerator
	ADict
)

// A Clause is "for Target in Value", or "if Value" if Target is nil.
type Clause struct{ Target, Value Node }

// An Argument is one of a call's. Keyword is empty for a positional one.
type Argument struct {
	Pos
	Keyword string
	Value   Node
}

// A Param is a function's parameter. Stars is "*", "**" or empty.
type Param struct {
	Name, Stars string
	Default     Node
}

// The statements. An expression is one too, and a def is an Assign.
type (
	// Assign is Targets[0] = Targets[1] = Value. For x += y, Value is x + y, and
	// Augmented is set. It is also the expression x := y.
	Assign struct {
		Pos
		Targets   []Node
		Value     Node
		Augmented bool
	}
	// Delete is del Target.
	Delete struct {
		Pos
		Target Node
	}
	// Assert is assert Test. Its message is dropped.
	Assert struct {
		Pos
		Test Node
	}
	// Magic may run Python in a way that is not represented. It is a line of a notebook
	// that starts with "%" or "!", or an annotation with a call in it.
	Magic struct {
		Pos
		Name string
	}
	// Import binds Name, which may be "*", to the module or member with the dotted Path.
	Import struct {
		Pos
		Name, Path string
	}
	// Jump is "return", "break" or "continue". Value may be nil.
	Jump struct {
		Pos
		Kind  string
		Value Node
	}
	// If has an elif as an If in its Else.
	If struct {
		Pos
		Test       Node
		Then, Else []Node
		Words      // after the Test
	}
	// Block is a while or a try, with its test and the statements of all its parts in Body.
	Block struct {
		Pos
		What string
		Body []Node
		Words
	}
	// For is a loop.
	For struct {
		Pos
		Target, Over Node
		Variables    []string // of the target
		Body         []Node
		Words
	}
	// With has a Clause for each context, whose Target is nil if it has no "as".
	With struct {
		Pos
		Contexts []Clause
		Body     []Node
		Words
	}
)

// Words sums up the fields of an f-string.
func (s *String) Words() Words { return Words{Mentions: strings.FieldsFunc(s.Value, isNoLetter)} }
