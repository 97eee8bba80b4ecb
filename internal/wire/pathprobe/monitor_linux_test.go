package pathprobe

import (
	"context"
	"net/netip"
	"slices"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

// serveOnLoopback runs a responder until the test ends, and returns its address.
func serveOnLoopback(t *testing.T, name string) string {
	responder, err := Listen(ServeOptions{Listen: "127.0.0.1:0", Name: name})
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- responder.Serve(t.Context()) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return responder.Addr().String()
}

func TestMonitorFollowsItsPeers(t *testing.T) {
	peers := []string{serveOnLoopback(t, "node2"), serveOnLoopback(t, "node3"), "127.0.0.1:bad"}
	var complaints int
	m := &Monitor{
		Profile: lossless(t), Options: Options{Flows: 2, Rate: 5000},
		Peers: func(context.Context) []string { return peers }, OnError: func(error) { complaints++ },
	}
	m.round(t.Context())
	if got := fired(t, m.Paths()...); len(m.Paths()) != 2 || got != nil || complaints != 1 {
		t.Fatalf("%d paths, %d complaints, fired %v", len(m.Paths()), complaints, got)
	}
	peers = peers[1:2]
	m.round(t.Context())
	if paths := m.Paths(); len(paths) != 1 || paths[0].Peer != "node3" {
		t.Errorf("after node2 has left: %+v", paths)
	}
}

func TestMonitorHoldsBackHalfARound(t *testing.T) {
	// The source port is taken, so each probe ends in OnError, which looks at the paths.
	first := netip.MustParseAddrPort(serveOnLoopback(t, "node2"))
	peers := []string{first.String(), netip.AddrPortFrom(netip.MustParseAddr("127.0.0.2"), first.Port()).String()}
	m := &Monitor{Profile: lossless(t), Options: Options{Ports: fabric.UDPPorts{first.Port()}}, Peers: func(context.Context) []string { return peers }}
	var primed []bool
	m.OnError = func(error) { primed = append(primed, m.primed) }
	m.round(t.Context())
	if !slices.Equal(primed, []bool{false, false}) || !m.primed {
		t.Errorf("primed during the round: %v, after it: %t", primed, m.primed)
	}
	m.primed, m.latest[first] = false, &fabric.Path{}
	if m.Paths() != nil {
		t.Error("gives a path before the round is over")
	}
}

func TestMonitorChoosesTheNextAddresses(t *testing.T) {
	m := &Monitor{
		Options: Options{Source: netip.MustParseAddr("192.0.2.4")},
		Peers: func(context.Context) []string {
			return []string{"192.0.2.3", "192.0.2.5", "192.0.2.4", "192.0.2.1", "192.0.2.5", "192.0.2.2"}
		},
	}
	var got []byte
	for _, target := range m.choose(t.Context()) {
		got = append(got, target.Addr().As4()[3])
	}
	if !slices.Equal(got, []byte{5, 1, 2}) {
		t.Errorf("chose %v", got)
	}
}

func TestMonitorKeepsFailingPorts(t *testing.T) {
	model := newModelFabric(1, ServeOptions{})
	modelFaults[0].inject(model, reverse)
	ports := (&Monitor{Profile: lossless(t)}).optionsAfter(model.probe(t, Options{})).Ports
	if len(ports) != tracedFlows || slices.ContainsFunc(ports, func(port uint16) bool { return modelSpine(reverse, port) != faultySpine }) {
		t.Errorf("keeps %s", ports)
	}
}
