package rewrite

import (
	"bytes"
	"fmt"
	"go/ast"
	"maps"
	"path"
	"slices"
	"strings"
)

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
				for _, spec := range decl.Specs {
					if t, ok := spec.(*ast.TypeSpec); ok && fields[pkg+"."+t.Name.Name] != "" {
						f.insert(t.End()-1, fields[pkg+"."+t.Name.Name])
					}
				}
			}
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("it has no %s", strings.Join(slices.Sorted(maps.Keys(missing)), ", "))
	} else if pkg == "runtime" {
		extra = strings.Replace(string(protocolSource), "package protocol", "package runtime", 1)
	}
	if text, err := ownSource.ReadFile(path.Base(pkg) + ".go.txt"); err == nil {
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

func names(list *ast.FieldList) (all []string) {
	for _, field := range list.List {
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
