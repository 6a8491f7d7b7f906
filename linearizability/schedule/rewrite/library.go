package rewrite

import (
	"bytes"
	"embed"
	"fmt"
	"go/ast"
	"go/token"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sluice/sluice/linearizability/schedule/internal/protocol"
)

// additions has a file for some of the patched packages.
//
//go:embed *.go.txt
var additions embed.FS

// patchLibrary patches one of the packages in [patches], and returns the files to add to it.
func patchLibrary(pkg string, files []*file) (added []string, err error) {
	missing := maps.Clone(patches[pkg])
	extra := "package " + files[0].Name.Name + "\n" + declarations
	for _, f := range files {
		for _, decl := range f.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				receiver := receiverType(decl)
				if p := patchOf(pkg, receiver, decl.Name.Name); p != "" && decl.Body != nil && f.patch(decl, p) {
					delete(missing, strings.TrimPrefix(receiver+"."+decl.Name.Name, "."))
				} else if pkg == "sync/atomic" && atomicFunction.MatchString(decl.Name.Name) {
					extra += f.twin(decl)
				}
			case *ast.GenDecl:
				// A new field comes last, since libraries rely on the offsets of the others.
				if g := structNamed(decl, "g"); g != nil && pkg == "runtime" {
					f.insert(g.Fields.Closing, "sluice *Goroutine")
				} else if t := structNamed(decl, "common"); t != nil && pkg == "testing" {
					f.insert(t.Fields.Closing, "sluice sluiceState")
				}
			}
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("it has no %s", strings.Join(slices.Sorted(maps.Keys(missing)), ", "))
	} else if pkg == "runtime" {
		extra = strings.Replace(protocol.Source, "package protocol", "package runtime", 1)
	}
	if text, err := additions.ReadFile(path.Base(pkg) + ".go.txt"); err == nil {
		return []string{extra, string(text)}, nil
	}
	return []string{extra}, nil
}

// patch puts p on a line that the function has, so that none moves. It reports whether it could.
func (f *file) patch(decl *ast.FuncDecl, p patch) bool {
	if len(f.insertions) == 0 {
		f.insert(f.Name.End(), `; import sluiceUnsafe "unsafe"`)
		f.insert(f.FileEnd, "\nvar _ sluiceUnsafe.Pointer\n")
	}
	if strings.Contains(p, resultName) {
		f.insert(decl.Type.Results.Pos(), "("+resultName+" ")
		f.insert(decl.Type.Results.End(), ")")
	}
	at := decl.Body.Lbrace + 1
	if strings.HasPrefix(p, beforeCall) {
		parameters := names(decl.Type.Params)
		i := slices.IndexFunc(decl.Body.List, func(s ast.Stmt) bool {
			return bytes.HasPrefix(f.source[f.offset(s.Pos()):], []byte(parameters[len(parameters)-1]+"("))
		})
		if i < 0 {
			return false
		}
		at = decl.Body.List[i].Pos()
	}
	f.insert(at, strings.ReplaceAll(expand(p, decl), "unsafe.", "sluiceUnsafe."))
	return true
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
