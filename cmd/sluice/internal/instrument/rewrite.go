package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A rewriter puts points into one file. It replaces the text of single nodes and
// copies the rest, and line directives keep everything at its old position.
type rewriter struct {
	fset    *token.FileSet
	info    *types.Info
	pkg     *types.Package
	source  []byte
	file    *token.File
	parents map[ast.Node]ast.Node
	changed bool
	tries   bool // it calls TryLock

	sharedVariables bool // a loop's iterations have the same variables, as before Go 1.22
}

func newRewriter(fset *token.FileSet, info *types.Info, pkg *types.Package, file *ast.File, source []byte) *rewriter {
	r := &rewriter{fset: fset, info: info, pkg: pkg, source: source, file: fset.File(file.FileStart), parents: map[ast.Node]ast.Node{}}
	r.sharedVariables = info.FileVersions[file] != "" && version.Compare(info.FileVersions[file], "go1.22") < 0
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if len(stack) > 0 {
			r.parents[n] = stack[len(stack)-1]
		}
		return true
	})
	return r
}

// parent returns the node around n, parentheses aside.
func (r *rewriter) parent(n ast.Node) ast.Node {
	for n = r.parents[n]; is[*ast.ParenExpr](n); n = r.parents[n] {
	}
	return n
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

// at returns a directive that gives what follows it the position pos.
func (r *rewriter) at(pos token.Pos) string {
	p := r.fset.Position(pos)
	return fmt.Sprintf("/*line :%d:%d*/", p.Line, max(p.Column, 1))
}

func (r *rewriter) verbatim(from, to token.Pos) string {
	return string(r.source[r.file.Offset(from):r.file.Offset(to)])
}

// text returns n rewritten, for use in any place.
func (r *rewriter) text(n ast.Node) string {
	return r.at(n.Pos()) + r.between(n, n.Pos(), n.End(), nil)
}

// between returns the source from one position to another, with what lies there
// of root rewritten. A node that is in instead gets the text given there.
func (r *rewriter) between(root ast.Node, from, to token.Pos, instead map[ast.Node]string) string {
	return r.splice(root, from, to, instead, nil)
}

// inside returns n with only its parts rewritten.
func (r *rewriter) inside(n ast.Node, instead map[ast.Node]string) string {
	return r.splice(n, n.Pos(), n.End(), instead, n)
}

func (r *rewriter) splice(root ast.Node, from, to token.Pos, instead map[ast.Node]string, keep ast.Node) string {
	var out strings.Builder
	ast.Inspect(root, func(n ast.Node) bool {
		if n == nil || n.End() <= from || n.Pos() >= to {
			return false
		}
		text, replaced := instead[n]
		if !replaced && n != keep && n.Pos() >= from && n.End() <= to {
			text, replaced = r.replace(n)
		}
		if replaced {
			out.WriteString(r.verbatim(from, n.Pos()) + text + r.at(n.End()))
			from, r.changed = n.End(), true
		}
		return !replaced
	})
	return out.String() + r.verbatim(from, to)
}

// site returns a string literal that says what happens at n, and where.
func (r *rewriter) site(what string, n ast.Node) string {
	p := r.fset.Position(n.Pos())
	if len(what) > 60 {
		what = "..." + strings.ToValidUTF8(what[len(what)-57:], "")
	}
	return strconv.Quote(fmt.Sprintf("%s at %s:%d", what, filepath.Base(p.Filename), p.Line))
}

// replace returns the new text of n, if it needs one.
func (r *rewriter) replace(n ast.Node) (string, bool) {
	switch n := n.(type) {
	case *ast.FuncDecl:
		if n.Doc != nil && slices.ContainsFunc(n.Doc.List, func(c *ast.Comment) bool { return c.Text == "//go:nosplit" }) {
			return r.verbatim(n.Pos(), n.End()), true
		}
	case *ast.UnaryExpr:
		if n.Op == token.ARROW {
			name := "_sluiceRecv"
			if is[*types.Tuple](r.info.TypeOf(n)) {
				name += "2"
			}
			return fmt.Sprintf("%s(%s, %s)", name, r.site(types.ExprString(n), n), r.text(n.X)), true
		}
	case *ast.SendStmt:
		return fmt.Sprintf("_sluiceTo(%s).send(%s, %s)", r.text(n.Chan), r.site("the send on "+types.ExprString(n.Chan), n), r.text(n.Value)), true
	case *ast.RangeStmt:
		if r.isChannel(n.X) {
			return r.rangeOverChannel(n), true
		}
	case *ast.SelectStmt:
		return r.selectStatement(n), true
	case *ast.GoStmt:
		return r.goStatement(n), true
	case *ast.DeferStmt:
		if op, site, operand := r.operation(n.Call); operand != nil {
			// The operands are evaluated now, and the points must come later.
			return fmt.Sprintf("defer _sluiceDone(); defer %s; defer _sluicePoint(%q, %s, nil)", r.at(n.Call.Pos())+r.inside(n.Call, nil), later(op), site), true
		}
	case *ast.CallExpr:
		return r.call(n)
	case *ast.SelectorExpr:
		if name, receiver := r.syncMethod(n); name != "" && name != "Do" && !strings.HasPrefix(name, "Try") {
			return fmt.Sprintf("_sluiceBind(_sluice%s, %s, %s)", name, r.site(types.ExprString(n), n), receiver), true
		}
	}
	return "", false
}

// later returns the op of a deferred operation, whose operand is out of reach by then.
func later(op string) string {
	if op == "yield" {
		return op
	}
	return "other"
}

func (r *rewriter) isChannel(x ast.Expr) bool {
	t := r.info.TypeOf(x)
	return t != nil && onlyChannels(t)
}

// onlyChannels reports whether t is a channel, or a constraint that admits no other type.
func onlyChannels(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Interface:
		return slices.ContainsFunc(slices.Collect(t.EmbeddedTypes()), onlyChannels)
	case *types.Union:
		return t.Len() == 1 && onlyChannels(t.Term(0).Type())
	}
	return is[*types.Chan](t.Underlying())
}

// rangeOverChannel makes a three-clause loop, whose variable has the same lifetime.
func (r *rewriter) rangeOverChannel(n *ast.RangeStmt) string {
	element, assign := "_sluiceV", ""
	switch name, _ := n.Key.(*ast.Ident); {
	case n.Key == nil || name != nil && name.Name == "_":
	case n.Tok != token.DEFINE:
		assign = r.text(n.Key) + " = _sluiceV; "
	case r.sharedVariables:
		element = name.Name
	default: // the loop would copy its own variable, in a race with any goroutine that has it
		assign = name.Name + " := _sluiceV; "
	}
	return fmt.Sprintf("for %[1]s, _sluiceOK, _sluiceC := _sluiceFirst(%[2]s, %[3]s); _sluiceOK; _sluiceOK = %[4]s_sluiceNext(%[2]s, _sluiceC, &%[1]s) { %[5]s%[6]s }",
		element, r.site("range "+types.ExprString(n.X), n), r.text(n.X), r.at(n.Pos()), assign, r.text(n.Body))
}

// selectStatement evaluates the operands ahead, in a switch that takes over any label.
func (r *rewriter) selectStatement(n *ast.SelectStmt) string {
	op, offers, instead := "select", "nil", map[ast.Node]string{}
	var names, values, settles []string
	for _, clause := range n.Body.List {
		name := fmt.Sprint("_sluiceC", len(names))
		var receive ast.Expr
		switch comm := clause.(*ast.CommClause).Comm.(type) {
		case nil:
			op = "poll"
			continue
		case *ast.SendStmt:
			values = append(values, fmt.Sprintf("_sluiceTo(%s).with(%s)", r.text(comm.Chan), r.text(comm.Value)))
			instead[comm] = fmt.Sprintf("%[1]s.c <- %[1]s.v", name)
		case *ast.ExprStmt:
			receive = ast.Unparen(comm.X)
		case *ast.AssignStmt:
			receive = ast.Unparen(comm.Rhs[0])
		}
		if receive != nil {
			values = append(values, fmt.Sprintf("_sluiceFrom(%s)", r.text(receive.(*ast.UnaryExpr).X)))
			instead[receive] = "<-" + name + ".c"
		}
		settles = append(settles, fmt.Sprintf("%s.settle(_sluiceR, %d)", name, len(names)))
		names, offers = append(names, name), name+".offer("+offers+")"
	}
	if len(names) == 0 {
		return r.inside(n, nil)
	}
	return fmt.Sprintf(`switch %s := %s; { default: if %s_sluicePoint("ask", "", nil) { _sluiceR := _sluiceHook(%q, %s, %s, 0); %s }; %s }`,
		strings.Join(names, ", "), strings.Join(values, ", "), r.at(n.Pos()), op, r.site("select", n), offers,
		strings.Join(settles, "; "), r.at(n.Pos())+r.inside(n, instead))
}

// goStatement gives a function literal a point at its start. Any other function
// runs up to its first point at once.
func (r *rewriter) goStatement(n *ast.GoStmt) string {
	instead := map[ast.Node]string{}
	if f, ok := ast.Unparen(n.Call.Fun).(*ast.FuncLit); ok {
		instead[f.Body] = fmt.Sprintf(`{ _sluicePoint("done", %s, nil); %s`, r.site("go", n), r.at(f.Body.Lbrace+1)+r.between(f.Body, f.Body.Lbrace+1, f.Body.End(), nil))
	}
	return "go " + r.at(n.Call.Pos()) + r.inside(n.Call, instead) + "; _sluiceDone()"
}
