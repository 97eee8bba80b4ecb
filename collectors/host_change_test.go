package collectors_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

// portOfText returns a port of the one host that a text describes.
func portOfText(t *testing.T, text, name string) *fabric.Port {
	t.Helper()
	for _, port := range readHostText(t, text).Devices[0].Ports {
		if port.Name == name {
			return port
		}
	}
	t.Fatalf("there is no port %s in\n%s", name, text)
	return nil
}

const linkOfEth0 = "$ rdma link\nlink mlx5_0/1 state ACTIVE physical_state LINK_UP netdev eth0\n"

func TestTheDriversOwnQueuePairsDoNotCount(t *testing.T) {
	for owner, want := range map[string]int{"comm [mlx5_ib]": 0, "comm [nvme_rdma]": 1, "pid 7 comm mlx5_ib": 1, "pid 7 comm python": 1} {
		text := linkOfEth0 + "$ rdma resource show qp\nlink mlx5_0/1 lqpn 9 type UD state RTS sq-psn 0 " + owner + "\n"
		if got, known := portOfText(t, text, "eth0").RDMA.QueuePairs.Get(); !known || got.Total != want {
			t.Errorf("%s: %d queue pairs count, want %d", owner, got.Total, want)
		}
	}
}

func TestAPodsNamesakeIsNotAboveThePort(t *testing.T) {
	const flags = ": <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc noqueue state UP\n    link/ether 02:00:00:00:00:0%d brd ff:ff:ff:ff:ff:ff\n"
	const address = "    inet 10.1.0.5/24 scope global net1\n       valid_lft forever preferred_lft forever\n"
	const gids = "$ show_gids\nDEV\tPORT\tINDEX\tGID\tIPv4\tVER\tDEV\n---\t----\t-----\t---\t----\t---\t---\n" +
		"mlx5_0\t1\t3\t0000:0000:0000:0000:0000:ffff:0a01:0005\t10.1.0.5\tv2\tnet1\n"
	for net1, want := range map[string]string{
		"net1" + flags + address:      "",
		"net1@eth1" + flags + address: "",
		"net1@eth0" + flags:           "",
		"net1@eth0" + flags + address: "net1 on eth0",
	} {
		links := fmt.Sprintf("$ ip address\n2: eth0"+flags+"3: eth1"+flags+"4: "+net1, 1, 2, 3)
		var got []string
		for _, upper := range portOfText(t, links+linkOfEth0+gids, "eth0").RDMA.Uppers {
			got = append(got, upper.Name+" on "+upper.Lower)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("above the port are %q, want %q, in\n%s", got, want, links)
		}
	}
}

func TestBuffersAreReadWithTheirTotal(t *testing.T) {
	want := fabric.ReceiveBuffers{BufferOf: [8]uint8{3: 1}, Size: [8]uint32{32768, 130944}, Total: 262016}
	for _, text := range []string{
		"$ dcb buffer show dev eth0\nprio-buffer 0:0 1:0 2:0 3:1 4:0 5:0 6:0 7:0\n" +
			"buffer-size 0:32Kb 1:130944b 2:0b 3:0b 4:0b 5:0b 6:0b 7:0b\ntotal-size 262016b\n",
		"$ mlnx_qos -i eth0\nReceive buffer size (bytes): 32768,130944,0,0,0,0,0,0,max_buffer_size=262016\n" +
			"PFC configuration:\n\tpriority 0 1 2 3 4 5 6 7\n\tenabled 0 0 0 1 0 0 0 0\n\tbuffer 0 0 0 1 0 0 0 0\n",
	} {
		if got := portOfText(t, linkOfEth0+text, "eth0").QoS.Buffers().Value(); got != want {
			t.Errorf("got %v from\n%s", got, text)
		}
	}
}
