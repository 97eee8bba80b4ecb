//go:build lab && linux

package lab

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// Soft-RoCE works only in a guest's first network namespace, which is why the
// lab has two guests. The bridge between them lives in the first.
const (
	bridgedSetup = `
modprobe -a virtio_net veth bridge
ip netns add sw
ip link set eth0 netns sw name swp2
ip link add roce0 type veth peer name swp1 netns sw
ip -n sw -batch - <<END
link add br0 type bridge mcast_snooping 0
link set swp1 master br0 mtu 9000 up
link set swp2 master br0 mtu 9000 up
link set br0 up
END`

	directSetup = `
modprobe virtio_net
ip link set eth0 name roce0`

	addSoftRoCE = "rdma link add rxe0 type rxe netdev roce0"
)

func (g *Guest) configure(setup string) error {
	job, err := g.start(fmt.Sprintf(`%s
echo %s >/proc/sys/kernel/hostname
modprobe -a rdma_rxe rdma_ucm
ip -batch - <<END
link set lo up
link set roce0 mtu 9000 up
address add %s/24 dev roce0
address add %s/64 dev roce0 nodad
END
%s
chmod 666 /dev/infiniband/* # as udev would`, setup, g.Name, g.IPv4, g.IPv6, addSoftRoCE))
	if err != nil {
		return err
	}
	result, err := job.wait()
	if err == nil && result.Status != 0 {
		return fmt.Errorf("configure %s: %s", g.Name, result)
	}
	return err
}

// RemoveSoftRoCE takes rxe0 away until the test ends.
func (g *Guest) RemoveSoftRoCE(t testing.TB) {
	t.Helper()
	g.Run(t, "rdma link delete rxe0")
	g.Undo(t, addSoftRoCE+"; chmod 666 /dev/infiniband/*")
}

// SetHopMTU makes the bridge drop larger IP packets without a word, in both
// directions, until the test ends.
func (l *Lab) SetHopMTU(t testing.TB, mtu int) {
	t.Helper()
	const set = "ip -n sw link set swp1 mtu %[1]d; ip -n sw link set swp2 mtu %[1]d"
	l.A.Undo(t, fmt.Sprintf(set, 9000))
	const vlanTag = 4 // a Linux bridge lets a frame exceed the MTU by this much
	l.A.Run(t, fmt.Sprintf(set, mtu-vlanTag))
}

var packetCount = regexp.MustCompile(`counter packets (\d+)`)

// Tamper has the bridge apply an nftables rule, such as
// "udp dport 4791 counter ip dscp set 0", until the test ends. The function
// that it returns reads the rule's counter.
func (l *Lab) Tamper(t testing.TB, rule string) (packets func() int) {
	t.Helper()
	const nft = "ip netns exec sw nft "
	table := fmt.Sprint("bridge fault", l.A.jobs.Add(1))
	l.A.Run(t, fmt.Sprintf("%s-f - <<END\ntable %s {\nchain forward {\ntype filter hook forward priority 0\n%s\n}\n}\nEND", nft, table, rule))
	l.A.Undo(t, nft+"delete table "+table)
	return func() int {
		t.Helper()
		match := packetCount.FindStringSubmatch(l.A.Run(t, nft+"list table "+table))
		if match == nil {
			t.Fatalf("the rule %q has no counter", rule)
		}
		count, _ := strconv.Atoi(match[1])
		return count
	}
}

// DropEvery has the bridge drop every nth RoCE packet from A until the test ends.
func (l *Lab) DropEvery(t testing.TB, n int) (dropped func() int) {
	t.Helper()
	return l.Tamper(t, fmt.Sprintf("iifname swp1 udp dport 4791 numgen inc mod %d == %d counter drop", n, n-1))
}

// SendRDMA has A write so many messages of 16 KiB, four packets each, to B.
func (l *Lab) SendRDMA(t testing.TB, messages int) {
	t.Helper()
	for _, job := range l.startWrites(t, fmt.Sprint("-n ", messages)) {
		if result := job.Wait(t); result.Status != 0 {
			t.Fatalf("%s$ %s\n%s", job.guest.Name, job.script, result)
		}
	}
}

// StreamRDMA has A write to B until the test ends. It returns once packets flow.
func (l *Lab) StreamRDMA(t testing.TB) {
	t.Helper()
	const received = "$(</sys/class/infiniband/rxe0/ports/1/hw_counters/rcvd_pkts)"
	before := strings.TrimSpace(l.B.Run(t, "echo "+received))
	l.startWrites(t, "-D 3600")
	l.B.Until(t, "(("+received+" > "+before+"))")
}

func (l *Lab) startWrites(t testing.TB, options string) []*Job {
	t.Helper()
	// The long ACK timeout (-u) keeps a slow guest from repeating packets that were not lost.
	write := "exec ib_write_bw -d rxe0 -x 1 -F -u 22 -s 16384 -t 8 -Q 1 " + options
	server := l.B.Start(t, write)
	l.B.Until(t, "ss -Hltn sport = 18515 | grep -q .")
	return []*Job{l.A.Start(t, write+" "+l.B.IPv4), server}
}
