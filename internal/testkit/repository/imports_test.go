package repository

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/rocevet/rocevet/"
	root   = "../../../"
)

// imports returns what each package of the module imports, without the module's prefix.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...")
	list.Env = append(list.Environ(), "GOOS=linux")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	graph := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		paths := strings.Fields(line)
		graph[paths[0]] = paths[1:]
	}
	return graph
}

// reach returns the module's packages that start depends on.
func reach(graph map[string][]string, start string) []string {
	reached := []string{start}
	for i := 0; i < len(reached); i++ {
		for _, next := range graph[reached[i]] {
			if _, ours := graph[next]; ours && !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return reached[1:]
}

func TestImportsRunOneWay(t *testing.T) {
	graph := imports(t)
	changers := []string{"internal/change/apply", "internal/linux/dcb/dcbwrite", "internal/cluster/gate"}
	judges := slices.Concat([]string{"rules", "reports"}, changers)
	for start, barred := range map[string][]string{
		"profiles":                  append([]string{"collectors", "probe"}, judges...),
		"collectors":                judges,
		"probe":                     judges,
		"rules":                     append([]string{"collectors", "probe", "reports", "internal/collect/host"}, changers...),
		"reports":                   append([]string{"collectors", "probe"}, changers...),
		"internal/monitor/exporter": changers,
	} {
		for _, name := range append(barred, start) {
			if graph[name] == nil {
				t.Fatalf("there is no package %s", name)
			}
		}
		for _, reached := range reach(graph, start) {
			if slices.Contains(barred, reached) {
				t.Errorf("%s depends on %s", start, reached)
			}
		}
	}
	if reached := reach(graph, "internal/fabric"); len(reached) > 0 {
		t.Errorf("the model depends on %v", reached)
	}
	for _, outside := range []string{"os", "os/exec", "net", "net/http", "syscall"} {
		if slices.Contains(graph["rules"], outside) {
			t.Errorf("rules imports %s", outside)
		}
	}
}
