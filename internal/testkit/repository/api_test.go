package repository

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// checkGenerated compares a file of the tree with what it is generated from.
func checkGenerated(t *testing.T, file string, want []byte) {
	t.Helper()
	if os.Getenv("UPDATE_GOLDEN") != "" {
		if err := os.WriteFile(root+file, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(root + file); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is out of date (%v): run `make generate`, and read the difference", file, err)
	}
}

// TestExportedAPIIsListed makes each change to the public packages show in
// review. A line may be added to the listing, and never changed or removed.
func TestExportedAPIIsListed(t *testing.T) {
	var lines []string
	for name := range imports(t) {
		if strings.Contains(name, "internal") || strings.HasPrefix(name, "cmd/") {
			continue
		}
		files, _ := filepath.Glob(root + name + "/*.go")
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
			parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			ast.FileExports(parsed)
			for _, line := range declarations(parsed) {
				lines = append(lines, name+": "+line+"\n")
			}
		}
	}
	slices.Sort(lines)
	checkGenerated(t, "testdata/api.txt", []byte(strings.Join(slices.Compact(lines), "")))
}

func declarations(file *ast.File) []string {
	var lines []string
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			receiver := ""
			if node.Recv != nil {
				receiver = types.ExprString(node.Recv.List[0].Type) + "."
			}
			if ast.IsExported(strings.TrimPrefix(receiver+node.Name.Name, "*")) {
				lines = append(lines, "func "+receiver+node.Name.Name+strings.TrimPrefix(types.ExprString(node.Type), "func"))
			}
		case *ast.ValueSpec:
			for i, name := range node.Names {
				if line := "value " + name.Name; i < len(node.Values) {
					lines = append(lines, line+" = "+types.ExprString(node.Values[i]))
				} else {
					lines = append(lines, line)
				}
			}
		case *ast.TypeSpec:
			lines = append(lines, typeLines(node)...)
		default:
			return true
		}
		return false
	})
	return lines
}

func typeLines(spec *ast.TypeSpec) []string {
	structure, ok := spec.Type.(*ast.StructType)
	if !ok {
		return []string{"type " + spec.Name.Name + " " + types.ExprString(spec.Type)}
	}
	lines := []string{"type " + spec.Name.Name + " struct"}
	for _, field := range structure.Fields.List {
		key := ""
		if field.Tag != nil {
			tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
			key, _, _ = strings.Cut(tag.Get("json")+tag.Get("yaml"), ",")
		}
		for _, name := range field.Names {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("type %s struct, %s %s %s", spec.Name.Name, name.Name, types.ExprString(field.Type), key)))
		}
	}
	return lines
}
