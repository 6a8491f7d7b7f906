package instrument

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// call returns the new text of a call that synchronises.
func (r *rewriter) call(n *ast.CallExpr) (string, bool) {
	if selector, ok := ast.Unparen(n.Fun).(*ast.SelectorExpr); ok {
		name, receiver := r.syncMethod(selector)
		r.tries = r.tries || strings.HasPrefix(name, "Try")
		if site := r.site(types.ExprString(selector), n); name == "Do" {
			return fmt.Sprintf("_sluiceOnceOf(%s, %s).Do%s", site, receiver, r.at(n.Lparen)+r.between(n, n.Lparen, n.End(), nil)), true
		} else if strings.HasSuffix(name, "Unlock") && r.goesOn(n) {
			return fmt.Sprintf(`_sluice%s(%s, %s); _sluicePoint("exposed", "", nil)`, name, site, receiver), true
		} else if name != "" {
			return fmt.Sprintf("_sluice%s(%s, %s)", name, site, receiver), true
		}
	}
	op, site, operand := r.operation(n)
	if operand == nil {
		return "", false
	}
	if op == "yield" {
		return fmt.Sprintf(`func() { if !_sluicePoint("yield", %s, nil) { %s } }()`, site, r.inside(n, nil)), true
	}
	// In x.Store(x.Load() + 1), the point of the store must follow the load.
	for _, arg := range n.Args {
		if arg.Pos() > operand.Pos() && op != "timer" && r.synchronises(arg) {
			op, operand = "other", arg
		}
	}
	// The point before goes round an operand, and the point after round the call.
	text := r.inside(n, map[ast.Node]string{operand: r.before(op, site, operand, n)})
	results := 1
	if tuple, ok := r.info.TypeOf(n).(*types.Tuple); ok {
		results = tuple.Len()
	}
	switch around := r.parent(r.parent(n)); {
	case fullName(typeutil.Callee(r.info, n)) == "context.AfterFunc":
		return fmt.Sprintf("_sluiceStop(%s, %s)", r.site("the stop of context.AfterFunc", n), text), true
	case results > 0:
		return fmt.Sprintf("_sluiceAfter%d(%s)", results, text), true
	case r.parents[n] == r.parent(n) && (is[*ast.BlockStmt](around) || is[*ast.CaseClause](around) || is[*ast.CommClause](around)):
		return text + "; _sluiceDone()", true
	}
	return "func() { " + text + "; _sluiceDone() }()", true
}

// synchronises reports whether the evaluation of an argument may pass a point. It
// is false for one that would change its type on its way through a function.
func (r *rewriter) synchronises(arg ast.Expr) (may bool) {
	ast.Inspect(arg, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			may = may || r.info.Types[n.Fun].IsValue()
		case *ast.UnaryExpr:
			may = may || n.Op == token.ARROW
		}
		return !is[*ast.FuncLit](n)
	})
	return may && r.info.Types[arg].Value == nil && !is[*types.Tuple](r.info.TypeOf(arg)) && !r.isShift(arg)
}

// goesOn reports whether a call is a statement, and the next one in its block is
// neither a return nor a select.
func (r *rewriter) goesOn(call *ast.CallExpr) bool {
	statement, _ := r.parents[call].(*ast.ExprStmt)
	var list []ast.Stmt
	switch block := r.parents[statement].(type) {
	case *ast.BlockStmt:
		list = block.List
	case *ast.CaseClause:
		list = block.Body
	case *ast.CommClause:
		list = block.Body
	}
	next := slices.Index(list, ast.Stmt(statement)) + 1
	return next > 0 && next < len(list) && !is[*ast.ReturnStmt](list[next]) && !is[*ast.SelectStmt](list[next])
}

// before returns the operand with a point after its evaluation.
func (r *rewriter) before(op, site string, operand ast.Expr, call *ast.CallExpr) string {
	selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	text, t := r.text(operand), r.info.TypeOf(operand)
	if selector != nil && selector.X == operand {
		text, t = r.receiver(selector)
	}
	// An address alone tells the scheduler that the operation cannot block.
	name := fullName(typeutil.Callee(r.info, call))
	if is[*types.Pointer](types.Unalias(t)) && !strings.HasPrefix(name, "context.") && !strings.HasPrefix(name, "sync.WaitGroup.") {
		return fmt.Sprintf("_sluiceAt(%q, %s, %s)", op, site, text)
	}
	return fmt.Sprintf("_sluiceUse(%q, %s, %s)", op, site, text)
}

// fullName is like "sync.Mutex.Lock", "time.Sleep" or "close", and empty for nil.
func fullName(callee types.Object) string {
	f, ok := callee.(*types.Func)
	if builtin, isBuiltin := callee.(*types.Builtin); isBuiltin {
		return builtin.Name()
	} else if !ok || f.Pkg() == nil {
		return ""
	}
	name := f.Pkg().Path() + "."
	if recv := f.Signature().Recv(); recv != nil {
		if named, ok := types.Unalias(deref(recv.Type())).(*types.Named); ok {
			name += named.Obj().Name() + "."
		}
	}
	return name + f.Name()
}

func deref(t types.Type) types.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// operation says what kind of point a call needs, and which operand to put it
// round. That is nil if the call needs none.
func (r *rewriter) operation(n *ast.CallExpr) (op, site string, operand ast.Expr) {
	name := fullName(typeutil.Callee(r.info, n))
	last := name[strings.LastIndex(name, ".")+1:]
	in := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	if selector, ok := ast.Unparen(n.Fun).(*ast.SelectorExpr); ok && r.info.Selections[selector] != nil {
		if r.info.Selections[selector].Kind() == types.MethodVal {
			operand = selector.X
		}
	} else if len(n.Args) > 0 && !is[*types.Tuple](r.info.TypeOf(n.Args[0])) && !r.info.Types[n.Args[0]].IsNil() {
		operand = n.Args[0]
	}
	site = r.site(types.ExprString(n.Fun), n)

	switch fun := r.info.Types[n.Fun]; {
	case strings.HasPrefix(types.ExprString(n.Fun), "_cover_atomic_."): // a counter of -covermode=atomic
	case name == "close" || name == "len" && operand != nil && r.isChannel(operand):
		return map[string]string{"close": "write", "len": "read"}[name], r.site(types.ExprString(n), n), operand
	case name == "runtime.Gosched":
		return "yield", site, n.Fun
	case name == "context.Context.Err" || name == "context.Context.Done" || name == "context.Cause",
		in("sync/atomic.", "sync.Map.") && (last == "Load" || in("sync/atomic.Load")):
		return "read", site, operand
	case in("sync/atomic.", "sync.Map.", "sync.WaitGroup."):
		return "write", site, operand
	case slices.Contains(timers, name) && r.duration(n) != nil:
		return "timer", site, r.duration(n)
	case in("context.WithCancel", "context.AfterFunc", "context.WithTimeout", "time.Timer.", "time.Ticker."):
		return "other", site, operand
	case fun.IsValue() && slices.Contains([]string{"context.CancelFunc", "context.CancelCauseFunc"}, types.Unalias(fun.Type).String()):
		return "other", site, n.Fun
	}
	return "", "", nil
}

var timers = []string{
	"time.Sleep", "time.After", "time.AfterFunc", "time.Tick", "time.NewTimer", "time.NewTicker", "time.Timer.Reset", "time.Ticker.Reset",
	"context.WithTimeout", "context.WithTimeoutCause", "context.WithDeadline", "context.WithDeadlineCause",
}

// duration returns the argument that says when a timer fires, unless that is an
// untyped constant, which would become an int on its way through a function.
func (r *rewriter) duration(n *ast.CallExpr) ast.Expr {
	isTime := func(t types.Type) bool {
		return t != nil && slices.Contains([]string{"time.Duration", "time.Time"}, types.Unalias(t).String())
	}
	for _, arg := range n.Args {
		for part := range ast.Preorder(arg) {
			if name, ok := part.(*ast.Ident); ok && isTime(r.info.TypeOf(arg)) && r.info.Uses[name] != nil && !is[*types.PkgName](r.info.Uses[name]) {
				if basic, ok := r.info.Uses[name].Type().(*types.Basic); !ok || basic.Info()&types.IsUntyped == 0 && !r.isShift(arg) {
					return arg
				}
			}
		}
	}
	return nil
}

// isShift reports whether x has a shift, whose type may come from its context.
func (r *rewriter) isShift(x ast.Expr) bool { return strings.Contains(types.ExprString(x), "<<") }

var (
	lockMethods = []string{"Lock", "Unlock", "RLock", "RUnlock", "TryLock", "TryRLock"}
	syncMethods = []string{"sync.Cond.Wait", "sync.Cond.Signal", "sync.Cond.Broadcast", "sync.Once.Do"}
)

// syncMethod returns the name of a method that has a stand-in in the shim, and
// its receiver. The name is empty for any other selector.
func (r *rewriter) syncMethod(n *ast.SelectorExpr) (name, receiver string) {
	selection := r.info.Selections[n]
	if selection == nil || selection.Kind() != types.MethodVal {
		return "", ""
	}
	method := selection.Obj().(*types.Func)
	name, full := method.Name(), fullName(method)
	signature := map[bool]string{false: "func()", true: "func() bool"}[strings.HasPrefix(name, "Try")]
	anyLock := types.IsInterface(method.Signature().Recv().Type()) && selection.Type().String() == signature
	if slices.Contains(syncMethods, full) || slices.Contains(lockMethods, name) && (anyLock || strings.HasPrefix(full, "sync.")) {
		receiver, _ = r.receiver(n)
		return name, receiver
	}
	return "", ""
}

// receiver returns the pointer or interface whose method n is, through as many
// embedded fields as this package can name.
func (r *rewriter) receiver(n *ast.SelectorExpr) (string, types.Type) {
	text, t := "("+r.text(n.X)+")", r.info.TypeOf(n.X)
	addressable := r.info.Types[n.X].Addressable()
	path := r.info.Selections[n].Index()
	for _, i := range path[:len(path)-1] {
		field := deref(t).Underlying().(*types.Struct).Field(i)
		if !field.Exported() && field.Pkg() != r.pkg {
			break
		}
		text, addressable, t = text+"."+field.Name(), addressable || deref(t) != t, field.Type()
	}
	if deref(t) == t && !types.IsInterface(t) && addressable {
		return "(&" + text + ")", types.NewPointer(t)
	}
	return text, t
}
