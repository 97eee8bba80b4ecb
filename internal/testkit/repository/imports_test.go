package repository

import (
	"os"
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

// within reports whether a package is one of the folders, or lies below one.
func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") })
}

func TestImportsRunOneWay(t *testing.T) {
	graph := imports(t)
	gatherers := []string{"collectors", "probe", "internal/collect/host", "internal/collect/switches", "internal/collect/storage"}
	changers := []string{"internal/change/apply", "internal/linux/dcb/dcbwrite", "internal/cluster/gate"}
	judges := slices.Concat([]string{"rules", "reports", "internal/change", "internal/monitor"}, changers)
	for folder, barred := range map[string][]string{
		"internal/driver":   slices.Concat([]string{"profiles", "internal/collect", "internal/linux"}, judges),
		"internal/linux":    slices.Concat([]string{"profiles", "internal/collect"}, judges),
		"internal/physics":  slices.Concat(gatherers, judges),
		"internal/topology": slices.Concat(gatherers, judges),
		"internal/collect":  slices.Concat([]string{"collectors", "probe"}, judges),
		"internal/wire":     judges,
		"profiles":          slices.Concat(gatherers, judges),
		"collectors":        judges,
		"probe":             judges,
		"rules":             slices.Concat(gatherers, judges[1:]),
		"internal/judge":    slices.Concat(gatherers, judges[1:]),
		"internal/render":   slices.Concat(gatherers, changers),
		"reports":           slices.Concat(gatherers, changers),
		"internal/monitor":  changers,
	} {
		for _, name := range append(barred, folder) {
			if _, err := os.Stat(root + name); err != nil {
				t.Fatal(err)
			}
		}
		for start := range graph {
			for _, reached := range reach(graph, start) {
				if within(start, folder) && within(reached, barred...) {
					t.Errorf("%s depends on %s", start, reached)
				}
			}
		}
	}
	if reached := reach(graph, "internal/fabric"); len(reached) > 0 {
		t.Errorf("the model depends on %v", reached)
	}
	for _, reached := range reach(graph, "cmd/rocevet") {
		if within(reached, "internal/testkit") {
			t.Errorf("the program depends on %s", reached)
		}
	}
	for _, outside := range []string{"os", "os/exec", "net", "net/http", "syscall"} {
		if slices.Contains(graph["rules"], outside) {
			t.Errorf("rules imports %s", outside)
		}
	}
}

func TestInternalShowsFewStages(t *testing.T) {
	if entries, err := os.ReadDir(root + "internal"); err != nil || len(entries) > 16 {
		t.Errorf("internal has %d entries (%v): put a new package into the folder of its stage", len(entries), err)
	}
}
