package longhorn

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

func read(text string) (*fabric.Longhorn, error) {
	r, model := &inventory{}, &fabric.Fabric{}
	_, err := r.Read(input.Block{File: "saved", Line: 1, Text: text})
	r.addTo(model)
	return model.Storage.Longhorn, err
}

const (
	nodeYAML = "apiVersion: v1\nkind: Node\nmetadata: {name: a}\n"
	nodeJSON = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}}`
)

func TestFormsOfSavedOutput(t *testing.T) {
	for _, text := range []string{
		nodeYAML, nodeJSON, nodeJSON + nodeJSON, "---\n" + nodeYAML + "---\n---\n" + nodeYAML,
		"Warning: v1 is old\n" + nodeYAML + "error: the server doesn't have a resource type \"volumes\"\n",
		`{"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": {"name": "a"}}]}`,
		"apiVersion: v1\nitems: []\nkind: List\napiVersion: v1\nitems:\n- " + nodeJSON + "\nkind: List\n",
		"apiVersion: v1\nkind: Secret\ndata: {a: b}\n---\n" + nodeYAML,
	} {
		if cluster, err := read(text); err != nil || cluster == nil || len(cluster.Nodes) != 1 || len(cluster.Unread) > 0 {
			t.Errorf("%s: %+v, %v", text, cluster, err)
		}
	}
}

func TestDamagedOutputIsRefusedWithoutQuotingIt(t *testing.T) {
	for _, text := range []string{nodeYAML + "token: *hunter2\n", nodeYAML + "a: [hunter2\n", nodeJSON[:len(nodeJSON)-1] + "hunter2"} {
		if _, err := read(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestCoresIn(t *testing.T) {
	for mask, want := range map[string]string{
		"0x3": "2 true", "0XF0000000000000001": "5 true", "0-1,5": "3 true", "[1, 1-2]": "2 true", "7": "1 true",
		"0x": "0 false", "0x-3": "0 false", "3-1": "0 false", "0-65000": "0 false", "all": "0 false",
	} {
		if got := fmt.Sprint(coresIn(mask)); got != want {
			t.Errorf("%s: got %s, want %s", mask, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	cluster, err := os.ReadFile("../../../../testdata/storage/longhorn.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(cluster))
	f.Add(nodeJSON)
	f.Fuzz(func(t *testing.T, text string) {
		cluster, _ := read(text)
		if cluster == nil {
			return
		}
		for _, volume := range cluster.Volumes.Value() {
			for _, replica := range volume.Replicas {
				if replica.Node == nil {
					t.Errorf("%s has no node", replica.Name)
				}
			}
		}
	})
}
