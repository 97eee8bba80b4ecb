//go:build lab

package collectors_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/testkit/kubelab"
	"github.com/rocevet/rocevet/rules"
)

// createObjects stores a List with each object's status, under strict validation against the CRDs.
func createObjects(t *testing.T, lab *kubelab.Cluster, list string) {
	var parsed struct{ Items []map[string]any }
	if err := yaml.Unmarshal([]byte(list), &parsed); err != nil {
		t.Fatal(err)
	}
	for _, item := range parsed.Items {
		path := fmt.Sprintf("/apis/%s/namespaces/longhorn-system/%ss", item["apiVersion"], strings.ToLower(item["kind"].(string)))
		if item["apiVersion"] == "v1" {
			path = "/api/v1/nodes"
		}
		send := func(verb, path string, body map[string]any) []byte {
			data, _ := json.Marshal(body)
			request := lab.Client.JSON(verb, path).Param("fieldValidation", "Strict").Body(data)
			if verb == "PATCH" {
				request.SetHeader("Content-Type", "application/merge-patch+json")
			}
			answer, err := request.DoRaw(t.Context())
			if err != nil {
				t.Fatalf("%s %s: %v: %s", verb, path, err, answer)
			}
			return answer
		}
		send("POST", path, item)
		if item["status"] != nil {
			send("PATCH", fmt.Sprint(path, "/", item["metadata"].(map[string]any)["name"], "/status"), map[string]any{"status": item["status"]})
		}
	}
}

func outcomesOf(result *rules.Result) []string {
	var outcomes []string
	for _, f := range result.Findings {
		outcomes = append(outcomes, fmt.Sprint(f.Rule, " ", f.Device, " ", f.Port, " ", f.Status))
	}
	return outcomes
}

func TestLabLonghornOnARealAPIServer(t *testing.T) {
	lab := kubelab.Start(t)
	judge := func(cluster collectors.Cluster) *rules.Result {
		t.Helper()
		model, err := collectors.ReadCluster(t.Context(), cluster, nil, collectors.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return judgeStorage(t, model, "extends: longhorn")
	}
	admin := collectors.Cluster{Kubeconfig: lab.Kubeconfig}

	bare := judge(admin)
	if expectFinding(t, bare, "longhorn/objects volumes.longhorn.io unknown lacks the CRD"); bare.Verdict != rules.Incomplete {
		t.Errorf("without CRDs the verdict is %s", bare.Verdict)
	}

	lab.InstallLonghorn(t)
	lab.CreateNamespace(t, "rocevet")
	createObjects(t, lab, storageText(t, storageCluster)+shareLease(time.Now().Add(-time.Minute), acquired)+electionLease(time.Now()))
	host := storageText(t, storageHost)
	lab.Apply(t, agentLease(t, host, time.Now()))
	live := judge(admin)
	for _, want := range append(clusterCases(host)["as it is"].want, "longhorn/share-lease pvc-1 fail stale") {
		expectFinding(t, live, want)
	}

	const kinds = "nodes,leases,settings.longhorn.io,nodes.longhorn.io,volumes.longhorn.io,engines.longhorn.io,replicas.longhorn.io,instancemanagers.longhorn.io"
	for _, format := range []string{"yaml", "json"} {
		saved := judgeStorage(t, readStorage(t, lab.Kubectl(t, "get", kinds, "-A", "-o", format)), "extends: longhorn")
		if got, want := outcomesOf(saved), outcomesOf(live); !slices.Equal(got, want) {
			t.Errorf("saved as %s:\n%q\nlive:\n%q", format, got, want)
		}
	}

	stale := live.Findings[slices.IndexFunc(live.Findings, func(f rules.Finding) bool { return f.Rule == "longhorn/share-lease" })]
	lab.Kubectl(t, strings.Fields(stale.Fix)[1:]...)
	if cleared := judge(admin); cleared.Verdict != rules.Ready {
		t.Errorf("after %q the verdict is %s: %q", stale.Fix, cleared.Verdict, outcomesOf(cleared))
	}

	expectFinding(t, judge(collectors.Cluster{Kubeconfig: lab.Kubeconfig, Namespace: "default"}), "longhorn/objects namespaces/default unknown --namespace")
	lab.Kubectl(t, "-n", "rocevet", "create", "serviceaccount", "nobody")
	expectFinding(t, judge(collectors.Cluster{Kubeconfig: lab.AccountKubeconfig(t, "rocevet", "nobody", "")}), "longhorn/objects nodes unknown may not list")

	lab.KillServer()
	if _, err := collectors.ReadCluster(t.Context(), admin, nil, collectors.Options{}); err == nil || !strings.Contains(err.Error(), "cannot reach the API server") {
		t.Errorf("without a server: %v", err)
	}
}
