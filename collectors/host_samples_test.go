package collectors_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/testkit/samples"
)

// hostSamples holds what each third-party sample must yield, as hostFacts.demand takes it.
var hostSamples = map[string]string{
	"dcb/app-show-mlx5-af31.txt":    "unnamed: trust=dscp; dscp26=3; dscp25=?; dscp48=?",
	"dcb/buffer-show-manpage.txt":   "unnamed: buffer0=10240; buffer5=10240; buffer6=1048576; buffer7=10240",
	"dcb/ets-show-manpage.txt":      "unnamed: ets0=ets 33; ets1=ets 33; ets2=ets 34; ets3=strict; ets7=strict; class0=0; class5=5",
	"dcb/pfc-show-json-default.txt": "unnamed: pfc=[]; cable=?",
	"dcb/pfc-show-mlx5-default.txt": "unnamed: pfc=[]; cable=?",

	"ethtool/S-bnxt_en-full.txt": "unnamed: driver=bnxt; rx_port_discards=49337; rx_pfc_pause_frames[3]=0; rx_global_pause_frames=0; " +
		"rx_priority_bytes[0]=?; rx_rdma_bytes=?",
	"ethtool/S-iavf-vf-full.txt": "unnamed: rx_pfc_pause_frames[3]=?; rx_pfc_pause_frames=?; rx_global_pause_frames=?",
	"ethtool/S-ice-full.txt":     "unnamed: driver=ice; rx_pfc_pause_frames[3]=0; tx_pfc_pause_frames[7]=0; rx_pfc_pause_microseconds[3]=?",
	"ethtool/S-mlx5-cx4lx-k4.15-global-pause.txt": "unnamed: driver=mlx5; rx_priority_bytes[0]=2202570777997; rx_global_pause_frames=0; " +
		"pause=rx on tx on; pfc=[]; pause_storm_errors=?",
	"ethtool/S-mlx5-cx5-pfc3-excerpt.txt": "unnamed: rx_pfc_pause_frames[3]=696; rx_pfc_pause_microseconds[3]=608; tx_pfc_pause_frames[3]=26; " +
		"tx_pfc_pause_microseconds[3]=114; tx_priority_bytes[3]=124422973040",
	"ethtool/S-mlx5-cx5-storm-excerpt.txt": "unnamed: rx_pfc_pause_frames[3]=696; pause_storm_errors=0; pause_storm_warnings=0; rx_global_pause_frames=?",

	"hw_counters/mlx5-lossy-fabric-excerpt.txt": "mlx5_0/1: cnp_sent=17269947; ecn_marked_packets=11293938; out_of_sequence=6140236; " +
		"sequence_naks=929974; ack_timeouts=91316; growth ack_timeouts=?",
	"ibdev2netdev/doca3.4.txt": "ens64f0np0: rdma=mlx5_0/1; up=true\nens64f1np1: rdma=mlx5_1/1; up=true",

	"ibstat/ib-plus-roce-bond.txt": "devices=9\nmlx5_bond_0/1: protocol=roce; rate=200000\nmlx5_0/1: protocol=infiniband",
	"ibstat/ibpanic-partial.txt":   "devices=9; notes=1\nmlx5_7/1: protocol=infiniband\nmlx5_8/1: state=?; protocol=?",
	"ibstat/roce-12-ports-two-down.txt": "devices=12\nmlx5_0/1: protocol=roce; state=ACTIVE LINK_UP\n" +
		"mlx5_11/1: state=DOWN POLLING; speed=?\nmlx5_5/1: state=DOWN DISABLED; speed=?",
	"ibstat/vf-zero-guid-excerpt.txt": "mlx5_8/1: guid=0; state=DOWN DISABLED; protocol=roce",

	"ibv_devinfo/azure-vf-mtu1024-excerpt.txt": "rdmaP23800p0s2/1: protocol=roce; active-mtu=1024; guid=d3afffeac5a53",
	"ibv_devinfo/cx5-inbox-roce.txt":           "rocep3s0f0/1: protocol=roce; state=ACTIVE; active-mtu=4096",
	"ibv_devinfo/v-gids-bond-excerpt.txt":      "unnamed/1: gids=4; gid2=200.0.209.6 v1; gid3=200.0.209.6 v2",

	"ip-link/mlx5-switchdev-pf-and-representor.txt": "enp1s0f0np0: mtu=1500; bus=0000:01:00.0; trust=?\nenp1s0f0npf0vf0: bus=0000:01:00.0",

	"lldp/lldpcli-cumulus-sn5600-dcbx.txt": "net1: neighbour=cumulus swp4s1; peer willing=false; peer pfc=[3]; peer class3=3; peer class6=6; " +
		"peer class5=0; peer ets0=ets 50; peer ets3=ets 50; peer ets6=strict; peer udp4791=3; pfc=?",
	"lldp/lldptool-neighbor-willing-no-pfc.txt": "unnamed: peer willing=true; peer ets0=strict; peer ets7=strict; peer pfc=[]; pfc=?",

	"mlnx_qos/2018-dscp-pfc3-no-buffer-lines.txt": "unnamed: trust=dscp; pfc=[3]; cable=7m; buffer3=?",
	"mlnx_qos/doca3.4-default-pcp.txt": "unnamed: dcbx=host; trust=pcp; dscp26=?; pfc=[]; buffer0=262016; cable=7m; ets3=vendor; " +
		"class0=1; class1=0",
	"mlnx_qos/doca3.4-dscp-pfc3-ets.txt": "unnamed: trust=dscp; dscp8=1; dscp9=1; dscp26=3; dscp63=7; pfc=[3]; buffer0=130944; buffer3=130944; " +
		"lossless3=true; lossless0=false; ets1=ets 10; ets0=ets 5; ets3=ets 60; ets6=strict; ets7=ets 10",
	"mlnx_qos/wrapper-pfc5-ecn-tclass-excerpt.txt": "eth0: trust=dscp; pfc=[5]; lossless5=true; lossless0=false; ecn0=true; ecn7=true; " +
		"cnp-dscp=48; default-tos=160; forced-tos=160",
	"niccli/qos-bcm57608.txt": "unnamed: driver=bnxt; pfc=[3]; dscp26=3; dscp48=7; udp4791=3; class3=1; class7=2; ets0=ets 50; ets3=ets 50; ets7=strict",

	"rdma/link-infiniband.txt": "mlx5_0/1: protocol=infiniband",
	"rdma/link-json-inbox.txt": "devices=2\nens64f0np0: state=ACTIVE LINK_UP\nens64f1np1: state=ACTIVE LINK_UP",
	"rdma/link-json-ionic.txt": "devices=4\nbenic8p1: rdma=ionic_0/1",
	"rdma/link-pod.txt":        "net2: rdma=mlx5_27/1\nnet1: rdma=mlx5_54/1\nnet4: rdma=mlx5_67/1\nnet3: rdma=mlx5_98/1",
	"rdma/statistic-json-ionic-mlx5.txt": "devices=12\nionic_7/1: driver=ionic; out_of_sequence=0; rx_rdma_bytes=0\n" +
		"mlx5_0/1: driver=mlx5; cnp_sent=0; rx_rdma_bytes=?",
	"rdma/statistic-multiline-mlx5.txt": "mlx5_0/1: cnp_sent=0; retries_exceeded=0; icrc_errors=0",

	"show_gids/doca3.4-two-ports.txt":          "ens64f0np0: rdma=mlx5_0/1; gids=4; gid3=10.10.10.1 v2\nens64f1np1: rdma=mlx5_1/1; gids=4; gid3=10.10.20.1 v2",
	"show_gids/macvlan-pod-index4-excerpt.txt": "net1: gid3=?; gids=4; gid7=10.152.0.12 v2\nnet2: gid7=10.152.4.12 v2",
	"show_gids/sparse-ipv4-first-spaces.txt":   "net1: gid7=11.0.4.1 v2; gid9=fe80::e4ea:71ff:feb9:4970 v2",

	"sysfs/gpud-mlx5-cx7-infiniband.txt":   "mlx5_0/1: protocol=infiniband; rate=400000; rx_rdma_bytes=922159499729932; cnp_sent=?",
	"sysfs/node_exporter-i40iw-no-pma.txt": "notes=4\ni40iw0/1: state=ACTIVE LINK_UP; rx_rdma_bytes=?; tx_rdma_packets=?",
	"sysfs/procfs-mlx4-two-ports.txt": "mlx4_0/1: protocol=infiniband; tx_rdma_bytes=106036453180; ack_timeouts=?\n" +
		"mlx4_0/2: protocol=infiniband; tx_rdma_bytes=106161427560",
	"sysfs/procfs-mlx5.txt": "mlx5_0/1: ack_timeouts=131; duplicate_requests=41; adaptive_retransmits=99; tx_rdma_bytes=11523046035392; cnp_sent=?",
}

func readHostFiles(t testing.TB, inputs ...string) *fabric.Fabric {
	t.Helper()
	model, err := collectors.Read(inputs, collectors.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func readHostText(t testing.TB, text string) *fabric.Fabric {
	t.Helper()
	model, err := collectors.Read([]string{"-"}, collectors.Options{Stdin: strings.NewReader(text)})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func textOfHostFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestHostSamples(t *testing.T) {
	names, err := fs.Glob(os.DirFS(samples.Path(t, "host")), "*/*")
	if err != nil || len(names) != len(hostSamples) {
		t.Errorf("%d samples and %d expectations: %v", len(names), len(hostSamples), err)
	}
	for name, want := range hostSamples {
		t.Run(name, func(t *testing.T) {
			path := samples.Path(t, "host/"+name)
			if !strings.Contains(want, "notes=") {
				want += "\nnotes=0"
			}
			factsOf(t, readHostFiles(t, path)).demand(t, want)
			for way, save := range waysOfSaving {
				t.Run(way, func(t *testing.T) { factsOf(t, readHostText(t, save(textOfHostFile(t, path)))).demand(t, want) })
			}
		})
	}
}

func TestTheDelayOfAnMlx5PortIsItsCable(t *testing.T) {
	for _, name := range []string{"pfc-show-mlx5-default.txt", "pfc-show-json-default.txt"} {
		text := "$ ethtool -i eth0\ndriver: mlx5_core\n$ dcb pfc show dev eth0\n" + textOfHostFile(t, samples.Path(t, "host/dcb/"+name))
		factsOf(t, readHostText(t, text)).demand(t, "eth0: cable=7m")
	}
}

func TestSoftRoCERecordings(t *testing.T) {
	for name, want := range map[string]string{
		"sysfs-infiniband.txt":      "roce0: rdma=rxe0/1; protocol=roce; gids=3; gid1=192.0.2.1 v2; gid2=2001:db8::1 v2; sequence_naks=0; speed=?",
		"ibv_devinfo-v.txt":         "rxe0/1: active-mtu=4096; gids=3; state=ACTIVE LINK_UP",
		"configfs-rdma_cm.txt":      "rxe0/1: default-tos=106",
		"link-states-bond-vlan.txt": "s0: bond=b0; rdma=rxe_bond/1\ns1: bond=b0; rdma=rxe_bond/1",
		"dcb-testmodule.txt":        "dcb0: pfc=[3]; dscp26=3; dscp48=6; ets3=ets 80; buffer3=262016; rx_pfc_pause_frames[3]=1234",
	} {
		t.Run(name, func(t *testing.T) {
			factsOf(t, readHostFiles(t, samples.Path(t, "soft-roce-host/"+name))).demand(t, want)
		})
	}
}
