package rewrite

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

//go:embed runtime.go.txt
var runtimeSource string

// patchLibrary patches one of the packages in [patches], and returns the files to add to it.
func patchLibrary(pkg string, files []*file) (added []string, err error) {
	missing := maps.Clone(patches[pkg])
	extra := "package " + files[0].Name.Name + "\n" + declarations
	for _, f := range files {
		for _, decl := range f.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				receiver := receiverType(decl)
				if p := patchOf(pkg, receiver, decl.Name.Name); p != "" && decl.Body != nil {
					f.patch(decl, p)
					delete(missing, strings.TrimPrefix(receiver+"."+decl.Name.Name, "."))
				} else if pkg == "sync/atomic" && atomicFunction.MatchString(decl.Name.Name) {
					extra += f.twin(decl)
				}
			case *ast.GenDecl:
				if g := structNamed(decl, "g"); g != nil && pkg == "runtime" {
					f.insert(g.Fields.Closing, "sluice *Goroutine") // last, since libraries rely on the offsets of the others
				}
			}
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("it has no %s", strings.Join(slices.Sorted(maps.Keys(missing)), ", "))
	} else if pkg == "runtime" {
		return []string{runtimeSource, strings.Replace(protocol.Source, "package protocol", "package runtime", 1)}, nil
	}
	return []string{extra}, nil
}

// patch puts p on the line of the function's opening brace, so that no line moves.
func (f *file) patch(decl *ast.FuncDecl, p patch) {
	if len(f.insertions) == 0 {
		f.insert(f.Name.End(), `; import sluiceUnsafe "unsafe"`)
		f.insert(f.FileEnd, "\nvar _ sluiceUnsafe.Pointer\n")
	}
	if strings.Contains(p, resultName) {
		f.insert(decl.Type.Results.Pos(), "("+resultName+" ")
		f.insert(decl.Type.Results.End(), ")")
	}
	f.insert(decl.Body.Lbrace+1, strings.ReplaceAll(expand(p, decl), "unsafe.", "sluiceUnsafe."))
}

// twin returns a function that does the same as an atomic one, with a point.
func (f *file) twin(decl *ast.FuncDecl) string {
	call := fmt.Sprintf("%s(%s)", decl.Name.Name, strings.Join(names(decl.Type.Params), ", "))
	if decl.Type.Results != nil {
		call = "return " + call
	}
	signature := f.source[f.offset(decl.Name.Pos()):f.offset(decl.End())]
	return fmt.Sprintf("\nfunc %s%s { %s %s }\n", twinPrefix, signature, expand(point(access(decl.Name.Name), "$1"), decl), call)
}

// expand puts a function's own names in place of $0, $1 and so on.
func expand(p patch, decl *ast.FuncDecl) string {
	if decl.Recv != nil {
		p = strings.ReplaceAll(p, "$0", names(decl.Recv)[0])
	}
	for i, name := range names(decl.Type.Params) {
		p = strings.ReplaceAll(p, fmt.Sprint("$", i+1), name)
	}
	return p
}

func names(fields *ast.FieldList) (all []string) {
	for _, field := range fields.List {
		for _, name := range field.Names {
			all = append(all, name.Name)
		}
	}
	return all
}

// receiverType returns the name of a method's type, and "" for a function.
func receiverType(decl *ast.FuncDecl) string {
	if decl.Recv != nil {
		for n := range ast.Preorder(decl.Recv.List[0].Type) {
			if name, ok := n.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
}

func structNamed(decl *ast.GenDecl, name string) *ast.StructType {
	if decl.Tok == token.TYPE && len(decl.Specs) == 1 {
		if spec := decl.Specs[0].(*ast.TypeSpec); spec.Name.Name == name {
			s, _ := spec.Type.(*ast.StructType)
			return s
		}
	}
	return nil
}
