package collectors_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/rules"
)

// storedSnapshot stands for the files that users keep. It must never be rewritten.
const storedSnapshot = "../testdata/stored/snapshot-v1.json"

func TestAStoredSnapshotOpensWhole(t *testing.T) {
	text := textOfHostFile(t, storedSnapshot)
	const want = `host=node1; devices=2; ports=2; notes=2
		ens1np0: rdma=mlx5_0/1; bond=bond0; mtu=9000; speed=100000; pfc=[3]; dscp26=3; buffer3=130944; watchdog=8s; default-tos=106
		ens1np0: gid3=198.18.0.1 v2; ecn3=true; pcie={16 16 16 16}; verbs=true; neighbour=leaf1 Ethernet0
		ens1np0: growth cnp_sent=700; growth tx_priority_packets[3]=1000000; cnp_ignored=?
		ens2np0: pause=rx on tx off`
	factsOf(t, auditHost(t, text).is(rules.NotReady).says("pfc/global-pause", rules.Fail, "ens2np0").model).demand(t, want)
	for _, way := range []string{"CRLF", "BOM", "UTF-16"} {
		factsOf(t, readHostText(t, waysOfSaving[way](text))).demand(t, want)
	}

	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(new(snapshot.Snapshot)); err != nil {
		t.Errorf("a stored key is no longer read: %v", err)
	}
}

func TestASnapshotThatCannotBeReadIsRefusedWithItsCause(t *testing.T) {
	text := textOfHostFile(t, storedSnapshot)
	for words, damaged := range map[string]string{
		"use a newer rocevet": strings.Replace(text, "snapshot/v1", "snapshot/v2", 1),
		"damaged snapshot":    text[:len(text)/2],
	} {
		if _, err := collectors.Read([]string{"-"}, collectors.Options{Stdin: strings.NewReader(damaged)}); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func FuzzSnapshot(f *testing.F) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(textOfHostFile(f, storedSnapshot))); err != nil {
		f.Fatal(err)
	}
	f.Add(compact.String())
	f.Add(`{"schema":"rocevet.snapshot/v1","devices":[{"name":"a","files":{"/sys/class/infiniband/a/ports/1/gids/0":"::1"},"errors":{"/sys/class/net/b/mtu":"x"},` +
		`"netdevs":[{"name":"b","lower":"b","master":"b","kind":"bond","dcb":"ABUAAA=="}],"queue_pairs":[{"port":1,"count":-1}],"samples":[{"folder":"/1/hw_counters"}]}]}`)
	f.Fuzz(judgeAnyText)
}
