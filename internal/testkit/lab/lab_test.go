//go:build lab && linux

package lab

import (
	"fmt"
	"testing"
)

func TestMain(m *testing.M) {
	defer Stop()
	m.Run()
}

func TestLabRunsScripts(t *testing.T) {
	guest := Shared(t).B
	path := guest.WriteFile(t, "note", "a\x00b")
	got := guest.Try(t, AsUser+"cat "+path+"; hostname >&2; (exit 7); echo unreached")
	if want := (Result{"a\x00b", "node-b\n", 7}); got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
	const terminated = 128 + 15
	if got := guest.Start(t, "sleep 600").Stop(t, "TERM"); got.Status != terminated {
		t.Errorf("a stopped job ended with %s", got)
	}
}

func TestLabHopDropsLargePackets(t *testing.T) {
	l := Shared(t)
	arrives := func(size int) bool {
		const headers = 28 // IPv4 and ICMP
		return l.B.Try(t, fmt.Sprintf("/run/kernel/busybox ping -c 1 -W 2 -s %d %s", size-headers, l.A.IPv4)).Status == 0
	}
	if !arrives(9000) {
		t.Error("a packet of 9000 bytes is lost on the sound link")
	}
	l.SetHopMTU(t, 1500)
	if fits, exceeds := arrives(1500), arrives(1501); !fits || exceeds {
		t.Errorf("across a hop of MTU 1500: 1500 bytes arrive: %v, 1501 bytes arrive: %v", fits, exceeds)
	}
}
