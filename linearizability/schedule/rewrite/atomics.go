package rewrite

import (
	"go/ast"
	"regexp"
	"slices"
	"strconv"
)

// The compiler turns a call of atomic.AddInt32 and its like into an instruction, so
// a patch inside would never run. Each gets a twin with a point, and code outside the
// standard library is made to name the twin.

const twinPrefix = "Sluice"

var atomicFunction = regexp.MustCompile(`^(Add|And|Or|Load|Store|Swap|CompareAndSwap)(Int32|Int64|Uint32|Uint64|Uintptr|Pointer)$`)

// useTwins renames each use of an atomic function in f.
func (f *file) useTwins() {
	imported := map[string]bool{} // the names of package atomic
	for _, spec := range f.Imports {
		if path, _ := strconv.Unquote(spec.Path.Value); path == "sync/atomic" && spec.Name != nil {
			imported[spec.Name.Name] = true
		} else if path == "sync/atomic" {
			imported["atomic"] = true
		}
	}
	// A name that the file declares hides the import. The parser knows which do not.
	free := map[*ast.Ident]bool{}
	for _, name := range f.Unresolved {
		free[name] = true
	}
	ast.Inspect(f.File, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			return !isNosplit(n)
		case *ast.SelectorExpr:
			if x, ok := n.X.(*ast.Ident); ok && free[x] && imported[x.Name] && atomicFunction.MatchString(n.Sel.Name) {
				f.insert(n.Sel.Pos(), twinPrefix)
			}
		case *ast.Ident:
			if free[n] && imported["."] && atomicFunction.MatchString(n.Name) {
				f.insert(n.Pos(), twinPrefix)
			}
		}
		return true
	})
}

// isNosplit reports whether a function may run where it cannot call others.
func isNosplit(decl *ast.FuncDecl) bool {
	return decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool { return c.Text == "//go:nosplit" })
}
