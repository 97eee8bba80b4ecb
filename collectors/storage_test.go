package collectors_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/cluster/nodereport"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

const (
	storageHost    = "../testdata/constructed/node1.txt"
	storageCluster = "../testdata/storage/longhorn.yaml"
	storageAddress = "198.18.0.1"
)

var clusterSaved = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func storageText(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func judgeStorage(t *testing.T, model *fabric.Fabric, profileText string) *rules.Result {
	t.Helper()
	profile, err := profiles.Parse("site.yaml", []byte("version: 1\n"+profileText))
	if err != nil {
		t.Fatal(err)
	}
	return rules.Judge(model, profile, rules.Options{All: true})
}

func readStorage(t *testing.T, texts ...string) *fabric.Fabric {
	t.Helper()
	var names []string
	for i, text := range texts {
		if text == "" {
			continue
		}
		names = append(names, filepath.Join(t.TempDir(), fmt.Sprint("input", i)))
		if err := os.WriteFile(names[len(names)-1], []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	model, err := collectors.Read(names, collectors.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// expectFinding wants "RULE SUBJECT STATUS", and then words of the finding.
func expectFinding(t *testing.T, result *rules.Result, want string) {
	t.Helper()
	words := strings.SplitN(want+" ", " ", 4)
	var others []string
	for _, f := range result.Findings {
		if f.Rule != words[0] {
			continue
		}
		text := strings.Join([]string{f.Message, f.Wanted, f.Found, f.Effect, f.Fix}, " | ")
		if (f.Device == words[1] || f.Port == words[1]) && string(f.Status) == words[2] && strings.Contains(text, strings.TrimSpace(words[3])) {
			if (f.Status == rules.Fail || f.Status == rules.Warn) && (f.Wanted == "" || f.Found == "") {
				t.Errorf("a fault must give wanted and found: %+v", f)
			}
			return
		}
		others = append(others, fmt.Sprint(f.Device, " ", f.Port, " ", f.Status, ": ", text))
	}
	t.Errorf("want %s, got:\n%s", want, strings.Join(others, "\n"))
}

// agentLease returns the Lease that an agent makes of a transcript, as JSON.
func agentLease(t *testing.T, transcript string, renewed time.Time) string {
	t.Helper()
	model := readStorage(t, transcript)
	lease, err := nodereport.Build("node1", model, judgeStorage(t, model, "extends: longhorn")).
		Lease(nodereport.Term{Since: renewed, Renewed: renewed, Validity: 40 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	lease.Namespace = "rocevet"
	data, err := json.Marshal(lease)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// shareLease returns the Lease of pvc-1, and electionLease one that dates the input.
func shareLease(renewed time.Time, acquired string) string {
	return "- {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: pvc-1, namespace: longhorn-system}, spec: {holderIdentity: node2, " +
		acquired + "leaseDurationSeconds: 7, renewTime: '" + renewed.UTC().Format("2006-01-02T15:04:05.000000Z") + "'}}\n"
}

func electionLease(renewed time.Time) string {
	return strings.Replace(shareLease(renewed, ""), "pvc-1", "driver-longhorn-io", 1)
}

const (
	acquired  = "acquireTime: '2026-01-01T00:00:00.000000Z', "
	noIOMMU   = "$ ls /sys/class/iommu\n"
	noDevices = "$ hostname\nnode1\n$ ls /sys/class/infiniband\n"
)

// clusterCase edits the cluster by pairs of old and new text, and adds objects to it.
type clusterCase struct {
	edits                      []string
	objects, host, profileText string
	want                       []string
}

func clusterCases(host string) map[string]clusterCase {
	interrupts := []string{`{"v2":"false"}`, "true"}
	demoted := []string{"nvmf-transport: rdma", "nvmf-transport: tcp"}
	promoted := []string{"nvmf-transport: tcp", "nvmf-transport: rdma"}
	engine := func(status string) []string {
		return []string{"status: {currentState: running}", "status: {" + status + "}"}
	}
	without := func(kind string) []string { return []string{"kind: " + kind + "\n", "kind: Other\n"} }
	pod := func(spec string) string {
		return "- {apiVersion: v1, kind: Pod, metadata: {name: instance-manager-1}, spec: {" + spec + "}}\n"
	}
	dated := electionLease(clusterSaved)
	return map[string]clusterCase{
		"as it is": {host: host, want: []string{
			"longhorn/label node1 pass", "longhorn/label node2 skip", "longhorn/address node1 pass", "longhorn/tos node1 pass ToS 104",
			"longhorn/transport pvc-1-r-1 unknown rdma from node1 to node1", "longhorn/transport pvc-1-r-2 warn tcp from node1 to node2",
			"longhorn/reattach pvc-1 pass", "longhorn/iommu node1 skip", "longhorn/cpu-mask node1 pass", "longhorn/cpu-request node1 pass 3840m",
			`longhorn/cpu-request node2 warn "instanceManagerCPURequest":2000`, "longhorn/pending node1 pass", "longhorn/promotion node1 pass",
		}},
		"no host": {edits: interrupts, want: []string{
			"longhorn/label node1 unknown rocevet agent", "longhorn/address node1 unknown", "longhorn/tos node1 unknown", "longhorn/iommu node1 unknown",
		}},
		"no settings": {edits: without("Setting"), host: host, want: []string{
			"longhorn/cpu-mask node1 unknown get settings", "longhorn/cpu-request node1 unknown", "longhorn/pending node1 unknown", "longhorn/promotion node1 unknown",
		}},
		"no instance managers": {edits: without("InstanceManager"), want: []string{"longhorn/reattach pvc-1 unknown instancemanagers"}},
		"no nodes":             {edits: without("Node"), want: []string{"longhorn/label node1 unknown get nodes", "longhorn/transport pvc-1-r-1 unknown labels"}},
		"a malformed object":   {edits: []string{"active: true", "active: [1]"}, want: []string{"longhorn/objects engines.longhorn.io/pvc-1-e-0 unknown spec.active", "longhorn/cpu-mask node1 pass"}},

		"the device is gone":  {host: noDevices, want: []string{"longhorn/label node1 fail device/present"}},
		"a misspelt label":    {edits: []string{"transport: rdma", "transport: RDMA"}, want: []string{"longhorn/label node1 warn"}},
		"another label":       {host: noDevices, profileText: "storage: {label: example.org/rdma}", want: []string{"longhorn/label node1 skip"}},
		"a management IP":     {edits: []string{storageAddress, "192.0.2.1"}, host: host, want: []string{"longhorn/address node1 fail 192.0.2.1 on a RoCE port"}},
		"a ToS of the pod":    {host: host, objects: pod("hostNetwork: true, containers: [{env: [{name: LONGHORN_V2_REPLICA_TRANSPORT_TOS, value: '32'}]}]"), want: []string{"longhorn/tos node1 fail ToS 32", "longhorn/cpu-request node1 warn 0m"}},
		"a pod before rdma":   {objects: pod("hostNetwork: false"), want: []string{"longhorn/reattach pvc-1 warn node1 on the host's network"}},
		"a pod before tcp":    {edits: demoted, want: []string{"longhorn/reattach pvc-1 warn node1 on the pod network", "longhorn/transport pvc-1-r-1 skip"}},
		"no fallback":         {profileText: "storage: {fallback: none}", want: []string{"longhorn/transport pvc-1-r-2 fail attach fails"}},
		"reported":            {edits: engine("replicaStatusMap: {pvc-1-r-1: {transport: RDMA}}"), want: []string{"longhorn/transport pvc-1-r-1 pass"}},
		"fell back":           {edits: engine("replicaStatusMap: {pvc-1-r-1: {transport: tcp}}"), want: []string{"longhorn/transport pvc-1-r-1 fail over TCP", "longhorn/reattach pvc-1 warn"}},
		"still on RDMA":       {edits: engine("replicaStatusMap: {pvc-1-r-2: {transport: rdma}}"), want: []string{"longhorn/transport pvc-1-r-2 fail over RDMA"}},
		"only TCP is offered": {edits: append(engine("currentReplicaTransportAddressMap: {pvc-1-r-2: {tcpAddress: a}}"), promoted...), want: []string{"longhorn/transport pvc-1-r-2 fail"}},
		"the volume's choice": {edits: []string{"accessMode: rwx", "dataEngineTransport: rdma"}, want: []string{"longhorn/transport pvc-1-r-2 unknown rdma from", "longhorn/reattach pvc-1 skip"}},
		"detached":            {edits: []string{"state: attached", "state: detached", "applied: true", "applied: false"}, want: []string{"longhorn/transport pvc-1 skip", "longhorn/pending node1 pass"}},

		"no IOMMU":         {edits: append(demoted, interrupts...), host: host + noIOMMU, want: []string{"longhorn/iommu node1 fail fast", "longhorn/iommu node2 skip", "longhorn/pending node1 warn pvc-1", "longhorn/promotion node1 warn would turn"}},
		"an IOMMU":         {edits: append(demoted, interrupts...), host: host + noIOMMU + "dmar0\n", want: []string{"longhorn/iommu node1 pass"}},
		"no IOMMU on rdma": {edits: interrupts, host: host + noIOMMU, want: []string{"longhorn/iommu node1 warn demotion", "longhorn/promotion node1 warn 2 cores", "longhorn/pending node1 pass"}},
		"one core":         {edits: []string{"0x3", "0x10", "CPURequest: 0", "CPURequest: 1000"}, want: []string{"longhorn/cpu-mask node1 warn", "longhorn/cpu-request node2 pass"}},
		"a list of cores":  {edits: []string{`{"v2":"0x3"}`, "0-2,5"}, want: []string{"longhorn/cpu-request node1 warn 4000m"}},
		"a broken mask":    {edits: []string{"labels: {", "labels: {node.longhorn.io/spdk-cpu-mask: 0xz, "}, want: []string{"longhorn/cpu-mask node1 unknown 0xz"}},
		"not applied":      {edits: []string{"applied: true", "applied: false"}, want: []string{"longhorn/pending node2 warn pvc-1"}},

		"a stale share":    {objects: dated + shareLease(clusterSaved.Add(-8*time.Second), acquired), want: []string{"longhorn/share-lease pvc-1 fail kubectl -n longhorn-system delete lease pvc-1"}},
		"a fresh share":    {objects: dated + shareLease(clusterSaved.Add(-7*time.Second), acquired), want: []string{"longhorn/share-lease pvc-1 pass"}},
		"failing over":     {objects: dated + shareLease(clusterSaved.Add(-time.Minute), ""), want: []string{"longhorn/share-lease pvc-1 warn delete lease"}},
		"stuck":            {objects: dated + shareLease(clusterSaved.Add(-3*time.Minute), ""), want: []string{"longhorn/share-lease pvc-1 fail stuck"}},
		"an undated share": {objects: shareLease(clusterSaved, acquired), want: []string{"longhorn/share-lease pvc-1 unknown when it was saved"}},
	}
}

func TestLonghornRules(t *testing.T) {
	cluster := storageText(t, storageCluster)
	for name, c := range clusterCases(storageText(t, storageHost)) {
		t.Run(name, func(t *testing.T) {
			result := judgeStorage(t, readStorage(t, strings.NewReplacer(c.edits...).Replace(cluster)+c.objects, c.host), c.profileText)
			for _, want := range c.want {
				expectFinding(t, result, want)
			}
		})
	}
}

func TestAnAgentsLeaseStandsInForItsHost(t *testing.T) {
	cluster, host := strings.Replace(storageText(t, storageCluster), `{"v2":"false"}`, "true", 1), storageText(t, storageHost)
	healthy := agentLease(t, host+noIOMMU, clusterSaved)
	for lease, wants := range map[string][]string{
		healthy:                                {"longhorn/label node1 pass", "longhorn/address node1 pass", "longhorn/tos node1 pass", "longhorn/iommu node1 warn"},
		agentLease(t, noDevices, clusterSaved): {"longhorn/label node1 fail device/present"},
		agentLease(t, host, clusterSaved.Add(-time.Hour)):               {"longhorn/label node1 unknown stopped reporting"},
		strings.Replace(healthy, `node\":\"node1`, `node\":\"node2`, 1): {"longhorn/label node1 unknown another node's", "longhorn/label node2 skip"},
		strings.Replace(healthy, `"{\"version`, `"[{\"version`, 1):      {"longhorn/label node1 unknown malformed"},
	} {
		result := judgeStorage(t, readStorage(t, cluster+electionLease(clusterSaved)+"- "+lease), "")
		for _, want := range wants {
			expectFinding(t, result, want)
		}
	}
}

func TestAStorageFindingNeverReachesTheGate(t *testing.T) {
	model := readStorage(t, storageText(t, storageHost)+"$ nvme connect -t rdma -a 192.0.2.9 --tos 0\n")
	result := judgeStorage(t, model, "")
	expectFinding(t, result, "nvmeof/tos node1 fail")
	if report := nodereport.Build("node1", model, result); report.Verdict != rules.Ready {
		t.Errorf("the agent reports %s: %v", report.Verdict, report.Problems)
	}
}

func TestStorageFactsOfATranscript(t *testing.T) {
	config := "resource r0 { net { transport rdma; } on node1 { address " + storageAddress + ":7000; } on node2 { address 192.0.2.2:7000; } }"
	for output, want := range map[string]string{
		"$ cat /proc/drbd\nversion: 9.2.12 (api:2/proto:86-122)\n":                                        "drbd/version node1 warn 9.2.12",
		"$ cat /proc/drbd\nversion: 9.3.3\nTransports (api:21): tcp (9.3.3) rdma (9.3.3)\n":               "drbd/module node1 pass",
		"$ drbdadm --version\nDRBDADM_BUILDTAG=x\nDRBD_KERNEL_VERSION=8.4.11\n":                           "drbd/version node1 fail",
		"$ modinfo drbd\nfilename: /lib/drbd.ko\nversion: 9.3.3\n":                                        "drbd/version node1 pass",
		"$ modinfo drbd_transport_rdma\nmodinfo: ERROR: Module drbd_transport_rdma not found.\n":          "drbd/module node1 fail",
		"$ rpm -q rdma-core\npackage rdma-core is not installed\n":                                        "drbd/rdma-core node1 warn",
		"$ dpkg -l rdma-core\nii  rdma-core 44.0-2 amd64 RDMA core userspace\n":                           "drbd/rdma-core node1 pass",
		"$ ls /etc/rdma\nls: cannot access '/etc/rdma': No such file or directory\n":                      "drbd/rdma-core node1 warn",
		"$ iscsiadm -m session\niser: [1] 192.0.2.9:3260,1 iqn.2026-01.org.example:a\n":                   "iser/tos node1 pass",
		"$ cat /etc/nvme/discovery.conf\n--transport=rdma --traddr=192.0.2.9 --tos=8\n":                   "nvmeof/tos node1 fail ToS 8",
		"$ grep -H . /sys/class/nvme/*/transport\n/sys/class/nvme/nvme1/transport:rdma\n":                 "nvmeof/tos node1 pass",
		"$ cat /sys/kernel/config/nvmet/ports/1/addr_trtype\nrdma\n$ lsmod\nModule Size Used by\nx 1 0\n": "nvmeof/modules nvmet_rdma warn",
	} {
		expectFinding(t, judgeStorage(t, readStorage(t, storageText(t, storageHost)+output, config), ""), want)
	}
}
