package collectors_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/testkit/samples"
	"github.com/rocevet/rocevet/rules"
)

const (
	onePort = "$ hostname\nnode1\n$ rdma link\nlink mlx5_0/1 state ACTIVE physical_state LINK_UP netdev eth0\n" +
		"$ ethtool -i eth0\ndriver: mlx5_core\nbus-info: 0000:3b:00.0\n$ ethtool eth0\nSettings for eth0:\n" +
		" Speed: 100000Mb/s\n Link detected: yes\n"
	gpuMatrix = "$ nvidia-smi topo -m\n\tGPU0\tGPU1\tmlx5_0\tCPU Affinity\nGPU0\t X \tNV4\tPIX\t0-15\n" +
		"GPU1\tNV4\t X \t%s\t16-31\nmlx5_0\tPIX\tSYS\t X \n"
	opticAt = "\tIdentifier : 0x03 (SFP)\n\tVendor SN : X1\n\tModule temperature : %d.00 degrees C / 1.00 degrees F\n" +
		"\tModule temperature high alarm : Off\n\tModule temperature high alarm threshold : 80.00 degrees C\n" +
		"\tModule temperature low alarm threshold : -5.00 degrees C\n\tModule temperature high warning threshold : 75.00 degrees C\n" +
		"\tModule temperature low warning threshold : 0.00 degrees C\n"
	threeColumns = "$ mlxconfig -d mlx5_0 -e q\nConfigurations:   Default   Current   Next Boot\n"
	slowSlot     = "$ dmesg\n[    8.1] x\n[    8.387840] mlx5_core 0000:3b:00.0: 1 Gb/s available PCIe bandwidth, " +
		"limited by 8.0 GT/s PCIe x%d link at 0000:3a:00.0\n"
	nicctlQoS = "$ nicctl show qos\nNIC  : 1-2-3 (0000:39:00.0)\n\nPort : 4-5\n  Classification type : DSCP\n  DSCP-to-priority :\n" +
		"    DSCP : 0-25, 27-63 ==> priority : 0\n    DSCP : 26 ==> priority : 3\n  PFC :\n    PFC priority bitmap : 0x%x\n"
)

const pciTree = `$ lsmod | grep nvidia
nvidia_uvm 1 0
$ lspci -tv
-+-[0000:80]---01.0-[81-82]----00.0-[82]----00.0  Samsung Electronics Co Ltd NVMe SSD Controller
 \-[0000:38]-+-00.0  Intel Corporation Device 09a2
             \-02.0-[39-3c]----00.0-[3a-3c]--+-00.0-[3b]--+-00.0  Mellanox Technologies MT2892 Family [ConnectX-6 Dx]
                                             |            \-00.1  Mellanox Technologies MT2892 Family [ConnectX-6 Dx]
                                             \-10.0-[3c]----00.0  NVIDIA Corporation GA100 [A100 PCIe 40GB]
`

func acsOn(bridge string) string { return "$ setpci -s " + bridge + " ECAP_ACS+0x6.w\n001d\n" }

func twoReadings(command, first, second string) string {
	return "$ date +%s\n1790000000\n$ " + command + "\n" + first + "\n$ date +%s\n1790000010\n$ " + command + "\n" + second + "\n"
}

var hardwarePastes = []struct {
	name, text, rule string
	want             rules.Status
	phrase           string
}{
	{"a far GPU", fmt.Sprintf(gpuMatrix, "SYS"), "gpu/affinity", rules.Warn, "none near GPU1"},
	{"a matrix from a web page", "\t\uFFFD[4mGPU0\tmlx5_0\tCPU Affinity[0m\nGPU0\t X \tSYS\t0-15\n", "gpu/affinity", rules.Warn, "GPU0"},
	{"near GPUs", onePort + fmt.Sprintf(gpuMatrix, "NODE"), "gpu/affinity", rules.Pass, "on one NUMA node"},
	{
		"dma-buf", onePort + "$ uname -r\n6.8.0\n$ cat /proc/modules\nnvidia_uvm 1 0 - Live 0x0 (OE)\nnvidia 1 1 - Live 0x0 (OE)\n",
		"gpu/direct", rules.Pass, "dma-buf",
	},
	{
		"an old kernel", onePort + "$ uname -r\n5.4.0-1\n$ lsmod\nModule Size Used by\nnvidia_uvm 1 0\nnvidia 1 1\n", "gpu/direct",
		rules.Warn, "too old",
	},
	{
		"a new kernel may have dma-buf", onePort + "$ uname -r\n6.8.0\n$ lsmod\nModule Size Used by\nnvidia_uvm 1 0\n", "gpu/direct",
		rules.Unknown, "dma-buf",
	},
	{
		"NCCL without GPUDirect", "n1:1:2 [0] NCCL INFO NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'\n", "gpu/direct", rules.Warn,
		"neither",
	},
	{
		"NCCL that uses it after all",
		"n1:1:2 [0] NCCL INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0/GDRDMA\n" +
			"n1:1:2 [0] NCCL INFO NET/IB : GPU Direct RDMA Disabled for HCA 1 'x'\n",
		"gpu/direct", rules.Pass, "",
	},
	{"lspci without root", onePort + fmt.Sprintf(gpuMatrix, "PXB") +
		"$ lspci -vvv\n3a:00.0 PCI bridge: PLX\n\tBus: primary=39, secondary=3b, subordinate=3b\n" +
		"\tCapabilities: <access denied>\n", "pcie/acs", rules.Unknown, "root"},
	{
		"setpci", fmt.Sprintf(gpuMatrix, "PIX") + "$ sudo setpci -v -s 3a:00.0 ECAP_ACS+0x6.w\n0000:3a:00.0 (ecap 000d @170) @176 = 001d\n",
		"pcie/acs", rules.Warn, "3a:00.0",
	},
	{"a tree, and ACS on the way", onePort + pciTree + acsOn("3a:00.0"), "pcie/acs", rules.Warn, "between a GPU and its adapter"},
	{"a tree, and ACS elsewhere", onePort + pciTree + acsOn("81:00.0"), "pcie/acs", rules.Unknown, "whether ACS is on"},
	{"a tree, and the GPU's place", onePort + pciTree, "gpu/affinity", rules.Pass, "under one PCIe switch"},
	{
		"a link without its function", "LnkCap: Port #8, Speed 8GT/s, Width x4\nLnkSta: Speed 5GT/s, Width x1\n", "link/pcie", rules.Warn,
		"5 GT/s x1",
	},
	{
		"a link through grep", onePort + "$ lspci -vv -s 3b:00.0 | grep Lnk\nLnkCap: Speed 16GT/s, Width x16\n" +
			"LnkSta: Speed 8GT/s (downgraded), Width x8\n",
		"link/pcie", rules.Warn, "63G",
	},
	{
		"mlxlink's JSON", "$ mlxlink -d mlx5_0 -c --json\n{\n\"Effective Physical BER\" : \"2E-9\",\n}\n", "link/signal", rules.Warn,
		"past FEC",
	},
	{"a slow slot", onePort + fmt.Sprintf(slowSlot, 8), "app/errors", rules.Warn, "less bandwidth"},
	{"a slot that is fast enough", onePort + fmt.Sprintf(slowSlot, 16), "app/errors", rules.Pass, ""},
	{"a disk's PCIe errors", onePort + "$ dmesg\n" +
		"[   9.000001] nvme 0000:81:00.0: PCIe Bus Error: severity=Corrected, type=Physical Layer\n", "app/errors", rules.Pass, ""},
	{"27 W", onePort + "$ dmesg -T\n[Mon Mar  2 09:00:00 2026] mlx5_core 0000:3b:00.0: " +
		"Detected insufficient power on the PCIe slot (27W).\n", "app/errors", rules.Pass, "harmless"},

	{"a cool optic", fmt.Sprintf(opticAt, 40), "link/signal", rules.Pass, ""},
	{"a warm optic", fmt.Sprintf(opticAt, 77), "link/signal", rules.Warn, "77 C"},
	{"a hot optic", onePort + "$ ethtool -m eth0\n" + fmt.Sprintf(opticAt, 85), "link/signal", rules.Fail, "airflow"},
	{
		"mlxlink's lanes", onePort + "$ mlxlink -d 3b:00.0 -m\nRx Power Current [dBm] : 0.8,-14.2 [-11.1..4]\n", "link/signal", rules.Fail,
		"-14.2 dBm on lane 2",
	},
	{
		"mlxlink's average", "$ mlxlink -d mlx5_3 -c\nFEC : Standard RS-FEC - RS(528,514)\nRaw Physical BER : 1E-4\n", "link/signal",
		rules.Warn, "5.0e-05",
	},
	{
		"mlxlink's errors after FEC", "Physical Counters and BER Info\nEffective Physical BER : 2E-9\n", "link/signal", rules.Warn,
		"past FEC",
	},
	{
		"mlxlink's advice", "Operational Info\nState : Polling\nRecommendation : Bad signal integrity\n", "link/signal", rules.Warn,
		"Bad signal integrity",
	},
	{"an idle lane", onePort + "$ mlxlink -d 3b:00.0 -m\nRx Power Current [dBm] : 0.8,-27 [-11.1..4]\n", "link/signal", rules.Pass, ""},
	{"ethtool's reason", "Link detected: no (Autoneg, No partner detected)\n", "link/signal", rules.Warn, "No partner detected"},
	{"a link that came up", "$ ethtool eth0\nLink detected: no (No cable)\n" + onePort, "link/signal", rules.Unknown, ""},
	{"FEC's statistics", onePort + twoReadings("ethtool -I --show-fec eth0", "Active FEC encoding: RS\n corrected_bits: 0",
		"Active FEC encoding: RS\n corrected_bits: 100000000"), "link/signal", rules.Warn, "1.0e-04"},

	{"a flap", onePort + twoReadings("cat /sys/class/net/eth0/carrier_changes", "4", "6"), "link/flaps", rules.Fail, "+1"},
	{
		"a few old losses of carrier", onePort + twoReadings("cat /sys/class/net/eth0/carrier_down_count", "6", "6"), "link/flaps",
		rules.Pass, "",
	},
	{"many", onePort + "$ cat /sys/class/net/eth0/carrier_down_count\n57\n", "link/flaps", rules.Warn, "57 times"},
	{
		"daily flaps", "Physical Counters and BER Info\nTime Since Last Clear [Min] : 2880\nLink Down Counter : 9\n", "link/flaps",
		rules.Warn, "9 times in 2.0 days",
	},
	{
		"rare flaps", "Physical Counters and BER Info\nTime Since Last Clear [Min] : 288000\nLink Down Counter : 9\n", "link/flaps",
		rules.Pass, "",
	},
	{
		"the adapter's own count", onePort + "$ ethtool -S eth0\n link_down_events_phy: 40\n rx_bits_phy: 17280000000000000\n",
		"link/flaps", rules.Warn, "2.0 days",
	},
	{
		"flaps in a journal", strings.Repeat("Mar 02 09:00:00 node1 kernel: mlx5_core 0000:3b:00.0 eth0: Link down\n", 6), "link/flaps",
		rules.Warn, "6 times",
	},

	{
		"RoCE off", "$ mlxconfig -d mlx5_0 -e q\n* ROCE_CONTROL  ROCE_ENABLE(2)  ROCE_DISABLE(1)  ROCE_DISABLE(1)\n", "device/firmware",
		rules.Fail, "ROCE_CONTROL=2",
	},
	{
		"RoCE off after a boot", onePort + threeColumns + "* ROCE_CONTROL  ROCE_ENABLE(2)  ROCE_ENABLE(2)  ROCE_DISABLE(1)\n",
		"device/firmware", rules.Warn, "after the next boot",
	},
	{
		"InfiniBand on the other port", onePort + threeColumns + " LINK_TYPE_P1 IB(1) ETH(2) ETH(2)\n LINK_TYPE_P2 IB(1) IB(1) IB(1)\n",
		"device/firmware", rules.Pass, "",
	},
	{
		"a DCBX agent", onePort + "$ mlxconfig -d /dev/mst/mt4125_pciconf0 q | grep DCBX\n LLDP_NB_DCBX_P1  True(1)\n", "device/firmware",
		rules.Warn, "DCBX agent",
	},
	{"an agent without LLDP", "LLDP_NB_DCBX_P1 True(1)\nLLDP_NB_RX_MODE_P1 OFF(0)\n", "device/firmware", rules.Pass, ""},
	{"an agent with LLDP", "LLDP_NB_DCBX_P1 True(1)\nLLDP_NB_RX_MODE_P1 ALL(2)\n", "device/firmware", rules.Warn, "DCBX agent"},
	{
		"a setting that waits", onePort + threeColumns + "* NUM_OF_VFS 0 16 8\n", "device/firmware", rules.Warn,
		"NUM_OF_VFS is 16, and will be 8",
	},
	{
		"devlink's versions", "pci/0000:3b:00.0:\n  driver x\n  versions:\n      running:\n        fw 1.0\n      stored:\n        fw 1.1\n",
		"device/firmware", rules.Warn, "1.1 stored",
	},
	{
		"devlink's JSON", `{"param":{"pci/0000:3b:00.0":[{"name":"enable_roce","values":[{"cmode":"runtime","value":false}]}]}}`,
		"device/firmware", rules.Fail, "RoCE is turned off",
	},
	{"nicctl with PFC", onePort + fmt.Sprintf(nicctlQoS, 8), "pfc/priorities", rules.Pass, ""},
	{"nicctl without", onePort + fmt.Sprintf(nicctlQoS, 0), "pfc/priorities", rules.Fail, ""},
	{"nicctl's table", onePort + fmt.Sprintf(nicctlQoS, 8), "qos/dscp-map", rules.Pass, ""},

	{
		"perftest names its ends", " local address: LID 0000\n" +
			" GID: 00:00:00:00:00:00:00:00:00:00:255:255:198:18:00:01\n remote address: LID 0000\n" +
			" GID: 00:00:00:00:00:00:00:00:00:00:255:255:198:18:01:02\n Completion with error at client\n" +
			" Failed status 12: wr_id 0 syndrom 0x81\n",
		"app/errors", rules.Fail, "from 198.18.0.1, to 198.18.1.2",
	},
}

func TestHardwareAndLogsFromPastes(t *testing.T) {
	for _, c := range hardwarePastes {
		t.Run(c.name, func(t *testing.T) { auditHost(t, c.text).says(c.rule, c.want, c.phrase) })
	}
}

func FuzzHardwarePastes(f *testing.F) {
	for _, c := range hardwarePastes {
		f.Add(c.text)
	}
	f.Fuzz(judgeAnyText)
}

func TestALogGoesToTheHostsThatItNames(t *testing.T) {
	const failed = "[1,0]<stdout>:node%d:1:2 [0] net_ib.cc:1 NCCL WARN NET/IB : Got completion with error 12, opcode 1\n"
	log := "$ cat job.log\n" + fmt.Sprintf(failed, 1) + fmt.Sprintf(failed, 2) + "node3:1:2 [0] NCCL INFO Bootstrap : Using eth0\n"
	var got []string
	for _, d := range readHostText(t, onePort+log).Devices {
		got = append(got, fmt.Sprint(d.Name, " ", len(d.Ports), " ", len(d.Log.Entries)))
	}
	if want := "node1 1 1, node2 0 1"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPastedSamplesOfHardwareAndLogs(t *testing.T) {
	entries := func(d *fabric.Device) (text string) {
		for _, e := range d.Log.Entries {
			text += fmt.Sprintf("%s on %s from %v to %v; ", e.Says, e.Device, e.Local, e.Remote)
		}
		return text
	}
	signal := func(d *fabric.Device) string {
		p := d.Ports[0]
		s := p.NIC.Signal()
		return fmt.Sprint(p.Name, " ", p.Speed.Value(), " ", s.FEC.Value(), " ", s.Module.Value(), " ", s.Totals.Value(), " ",
			s.Diagnosis.Known())
	}
	ports := func(d *fabric.Device) (text string) {
		for _, p := range d.Ports {
			text += fmt.Sprint(p.Name, " ", p.RDMA.Device, " ", p.NIC.BusAddress.Value(), " ", p.NIC.Place.NUMA.Value(), "; ")
		}
		return text
	}
	benchmark := func(d *fabric.Device) string {
		b := d.Benchmarks[0]
		return fmt.Sprintln(b.Test, b.Device, b.QueuePairs, b.MTU, b.MTULowered, b.LinkType, b.GIDIndex.Value(), b.ToS.Value(), b.UsesCM,
			b.UsesGPU,
			b.Local, b.Remote, len(b.Results), b.Results[0].Size, b.Results[0].Average)
	}
	for name, c := range map[string]struct {
		describe func(*fabric.Device) string
		want     string
	}{
		"dmesg/mlx5-pcie-limited-x8.txt":     {entries, "less bandwidth than it could use on 0001:43:00.0 from invalid IP to invalid IP; "},
		"ethtool-m/qsfp28-power-excerpt.txt": {signal, "{[-0.34 -0.4 -0.36 -0.6] {0 0} {0 0}} {[-1.17 -1.16 -1.14 -1.11]"},
		"mlxlink/bf3-100g-dac-healthy.txt": {signal,
			"100G RS(528,514) {FS Q28-PC03 S0000000000-1 {[] {0 0} {0 0}} {[] {0 0} {0 0}} {[] {0 0} {0 0}}} {417h54m48s 0 0 0} false"},
		"mst-status/bf3-switchdev.txt":  {ports, "p0 mlx5_0 0000:03:00.0 -1; p1 mlx5_1 0000:03:00.1 -1; "},
		"mst-status/cx7-vfs-in-pod.txt": {ports, "mlx5_8/1 mlx5_8 0000:37:00.7 0; net1 mlx5_3 0000:37:00.2 0; "},
		"lspci-acs/grep-acsctl-mixed.txt": {func(d *fabric.Device) (text string) {
			for _, b := range d.Hardware.Bridges {
				text += fmt.Sprintf("%x ", uint16(b.ACS.Value()))
			}
			return text
		}, "1d 1 1 0 0 0 0 0 c c 1d 1d "},
		"mlxconfig/cx5-query-excerpt.txt": {func(d *fabric.Device) (text string) {
			for _, s := range d.Hardware.Firmware[0].Settings {
				text += fmt.Sprint(s.Name, "=", s.Next, " ", s.HarmNext, "; ")
			}
			return text
		}, "LINK_TYPE_P1=IB(1) the port is set to InfiniBand; ROCE_CC_PRIO_MASK_P1=255 ; LLDP_NB_DCBX_P1=False(0) ; " +
			"LLDP_NB_RX_MODE_P1=OFF(0) ; LLDP_NB_TX_MODE_P1=OFF(0) ; " +
			"ROCE_CONTROL=ROCE_ENABLE(2) ; "},
		"nvidia-smi-topo/l40s-10-nics.txt": {func(d *fabric.Device) string {
			gpu := d.Hardware.GPUs[0]
			return fmt.Sprint(len(d.Hardware.GPUs), " ", len(gpu.Distances), " ", gpu.Distances["mlx5_9"].Value())
		}, "1 10 on one NUMA node"},
		"nccl-log/dgx-spark-healthy.txt": {func(d *fabric.Device) string {
			return fmt.Sprintf("%s %q", d.Name, entries(d))
		}, `spark1 ""`},
		"nccl-log/error-lines-by-version.txt":       {entries, "(status 12) on mlx5_10 from 198.18.6.3 to 198.18.6.5; "},
		"ucx-log/retry-exceeded-link-local-gid.txt": {entries, "(status 12) on mlx5_0 from invalid IP to fe80::ff:fe00:2; "},
		"perftest/write-bw-dgx-spark-healthy.txt": {
			benchmark, "RDMA_Write BW Test rocep1s0f0 1 1024 false Ethernet 3 0 false false 198.18.200.13 198.18.200.12 5 65536 92.57G",
		},
		"perftest/write-bw-cuda-rdmacm-mtu-lowered.txt": {
			benchmark, "RDMA_Write BW Test mlx5_1 16 1024 true Ethernet 3 41 true true 198.18.0.33 198.18.0.32 1 65536 181.46G",
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := readHostFiles(t, samples.Path(t, "pastes/"+name))
			if got := c.describe(model.Devices[len(model.Devices)-1]); !strings.Contains(got, c.want) || len(model.Notes) > 0 {
				t.Errorf("got %q with the notes %v, want %q", got, model.Notes, c.want)
			}
		})
	}
}
