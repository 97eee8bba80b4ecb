package logs

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/fabric"
)

func TestPrefixes(t *testing.T) {
	for text, want := range map[string]Line{
		"n1:44:45 [0] NCCL INFO x":                        {"n1", "NCCL INFO x", Library},
		"[1,3]<stdout>:n1:44:45 [3] net.cc:9 NCCL WARN x": {"n1", "NCCL WARN x", Library},
		"[rank0]: 3: n1.site:44:45 [3] NCCL INFO x":       {"n1.site", "NCCL INFO x", Library},
		"[2026-03-13 22:26:02] n1:44:45 [5] NCCL WARN x":  {"n1", "NCCL WARN x", Library},
		"NCCL WARN x": {"", "NCCL WARN x", Library},
		"[1650000000.123456] [n1:44 :0]  ib_md.c:379  UCX  ERROR x": {"n1", "UCX  ERROR x", Library},
		"[   12.345678] nvme nvme0: x":                              {"", "nvme nvme0: x", Kernel},
		"[Mon Mar  2 09:00:00 2026] nvme nvme0: x":                  {"", "nvme nvme0: x", Kernel},
		"Mar  2 09:00:00 n1 kernel: [   12.345678] x":               {"n1", "x", Kernel},
		"bnxt_en 0000:3b:00.0 eth0: x":                              {"", "bnxt_en 0000:3b:00.0 eth0: x", Kernel},
	} {
		if got := Parse(text); got != want {
			t.Errorf("%q is %+v, want %+v", text, got, want)
		}
	}
}

// meanings gives a part of what each line says, or nothing for a line that is no error.
var meanings = map[string]string{
	"Error on QP 0x1 wqe[0]: Receive-no-ready retry count exceeded (synd 0x16 vend 0x87)":             "status 13",
	"Remote QP on mlx5_0:1/RoCE (synd 0x14 vend 0x89 hw_synd 0/0)":                                    "status 11",
	"Invalid request on mlx5_0:1/RoCE (synd 0x12 vend 0x8a hw_synd 0/0)":                              "status 1 or 9",
	"NCCL WARN socketPollConnect: connect returned No route to host, exceeded error retry count (35)": "TCP connection",
	"NCCL WARN NET/IB : Attempted to connect incompatible devices: [0]a:1/IB and [1]b:1/RoCE":         "InfiniBand port",
	"NCCL WARN NET/IB : Attempted to merge incompatible devices. Try selecting NICs of one link type": "no explanation",
	"Call to ibv_modify_qp failed with 110 Connection timed out, retrying 1/34":                       "tried again",
	"Unable to read from socket/rdma_cm":                                                              "lost the TCP connection",
	"Failed to modify UD QP to INIT on mlx5_0: Invalid argument":                                      "set a queue pair up",
	"mlx5_core: probe of 0000:3b:00.0 failed with error -22":                                          "could not start",
	"ice 0000:3b:00.0: probe with driver ice failed with error -5":                                    "could not start",
	"qede 0000:3b:00.0: Direct firmware load for qed/x.bin failed with error -2":                      "firmware file",
	"modprobe: FATAL: Module nvme-rdma not found in directory /lib/modules/6.1.0":                     "lacks an RDMA module",
	"Port module event[error]: module 0, Cable error, Power budget exceeded":                          "more power",
	"nvme nvme0: rdma_resolve_addr wait failed (-104).":                                               "could not connect",
	"nvmet: ctrl 1 keep-alive timer (5 seconds) expired!":                                             "broke",
	"E rdma_context.cpp:1] Failed to register memory 0x7f00: Bad address [14]":                        "could not register",
	"ibv_reg_mr failed, Bad address":                                                                  "could not register",
	"librdmacm: Fatal: no RDMA devices found":                                                         "found no RDMA device",
	"CMA: unable to get RDMA device list":                                                             "found no RDMA device",

	// These are on healthy hosts, or are not about RDMA.
	"nvmet: ctrl 1 start keep-alive timer for 5 secs":                       "",
	"UCX  DEBUG ibv_reg_mr(address=0x1, length=4096) failed: Bad address":   "",
	"upload failed status 503: try later":                                   "",
	"Got completion for request 7, status=200":                              "",
	"usb: probe of 1-1 failed with error -71":                               "",
	"modprobe: FATAL: Module zfs not found in directory /lib/modules/6.1.0": "",

	"NCCL WARN NET/IB: Got completion from peer 198.18.0.2<1> with status=IBV_WC_RETRY_EXC_ERR(12) opcode=IBV_WC_SEND(0)": "status 12",
	"NCCL WARN NET/IB : Got completion from peer 198.18.0.2<1> with error 4, opcode 0, len 0, vendor err 81":              "status 4",
	"NCCL WARN NET/IB : Got completion with error 11, opcode 0, len 0, vendor err 137":                                    "status 11",
	"NCCL WARN Call to ibv_modify_qp failed with error Connection timed out":                                              "could not be resolved",
	"NCCL WARN Call to ibv_modify_qp failed with error No such device":                                                    "refused the address",
	"NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory":                                               "could not be locked",
	"NCCL WARN Call to ibv_reg_mr_iova2 failed with error Bad address":                                                    "could not register",
	"NCCL WARN NET/IB : Got async event : port error":                                                                     "port went down",
	"NCCL WARN socketStartConnect: Connect to 172.17.0.1<1> failed : Software caused connection abort":                    "TCP connection",
	"NCCL INFO NET/IB : No device found.":                                                                                 "over TCP",
	"NCCL INFO NET/Plugin: Could not find: libnccl-net.so. Using internal plugin.":                                        "optional plugin",
	"description uplink to rtr1, with remote access on port 22":                                                           "",
	"NCCL INFO Connected all rings":                                                                                       "",
	"NCCL INFO NCCL_IB_RETRY_CNT set by environment to 7.":                                                                "",
	"UCX  ERROR ibv_create_ah(dlid=49152 sl=0 port=1 dgid=::ffff:198.18.1.2 sgid_index=3) failed: Connection timed out":   "could not be resolved",
	"UCX  WARN  network device 'mlx5_9:1' is not available, please use one or more of: 'eth0'(tcp)":                       "cannot find",
	"Failed status 12: wr_id 0 syndrom 0x81":                                                                              "status 12",
	"Failed to modify QP 301 to RTR":                                                                                      "could not connect a queue pair",
	"Couldn't allocate MR with error=14":                                                                                  "memory of a GPU",
	"rdma_create_ep: No such device":                                                                                      "no RDMA device or route",
	"UCX  ERROR ibv_query_port(mlx5_0:1) failed: Input/output error":                                                      "no explanation",
	"Couldn't allocate MR": "could not register",
	"rdma.c:3:nvmf_rdma_log_wc_status: *ERROR*: Error on CQ 0x1, (qp state 1) type DATA, status: (13): RNR retry":  "status 13",
	"*ERROR*: Expected RDMA_CM_EVENT_ESTABLISHED but received RDMA_CM_EVENT_REJECTED (8) from CM event channel":    "rejected",
	"nvme nvme0: RECV for CQE 0x1 failed with status WR flushed (5)":                                               "flushed",
	"nvme nvme0: Connect rejected: status 8 (invalid service ID).":                                                 "rejected",
	"nvme nvme0: rdma connection establishment failed (-110)":                                                      "did not answer",
	"nvme nvme0: I/O 12 QID 3 timeout, aborting":                                                                   "",
	"drbd r0 rdma:n2: wc.status = 12 (bad), wc.opcode = 0 (bad)":                                                   "status 12",
	"drbd r0 rdma:n2: 198.18.0.1 - 198.18.0.2: tx timeout":                                                         "stopped delivering",
	"drbd r0 rdma:n2: Not sending flow_control mgs, no receive window!":                                            "receive buffers",
	"mlx5_core 0000:3b:00.0: Detected insufficient power on the PCIe slot (27W).":                                  "healthy hosts",
	"mlx5_core 0000:3b:00.0: Detected insufficient power on the PCIe slot (75W).":                                  "more power",
	"mlx5_core 0000:3b:00.0: PCIe slot advertised sufficient power (27W).":                                         "",
	"mlx5_core 0000:3b:00.0: ACCESS_REG(0x805) op_mod(0x1) failed, status bad operation(0x2), syndrome (0x1)":      "may not read",
	"mlx5_core 0000:3b:00.0: CREATE_QP(0x500) op_mod(0x0) failed, status bad resource(0x5), syndrome (0x1)":        "refused a command",
	"NETDEV WATCHDOG: eth0 (mlx5_core): transmit queue 3 timed out":                                                "stood still",
	"DMAR: [DMA Write] Request device [3b:00.0] fault addr f0000000 [fault reason 05] PTE Write access is not set": "IOMMU",
}

func TestMeanings(t *testing.T) {
	for line, want := range meanings {
		got := ""
		if meaning := Explain(line); meaning != nil {
			got = meaning.Says
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%q means %q, want %q", line, got, want)
		}
	}
}

func TestEveryRowCanMatchAndSaysWhatToDo(t *testing.T) {
	for _, s := range signs {
		if phrases := strings.Join(s.phrases, "|"); phrases == "" || phrases != strings.ToLower(phrases) {
			t.Errorf("the phrases %q are not in lower case", phrases)
		}
		if m := s.means; m.Gravity != fabric.Harmless && (m.Causes == "" || m.Next == "") {
			t.Errorf("%q has no cause or no next step", m.Says)
		}
	}
}

func TestRepeatsAreCountedAndBounded(t *testing.T) {
	var d Digest
	for i := range 100 {
		d.Read(Parse("NCCL WARN NET/IB : Got completion with error 12, hca d"+strings.Repeat("x", i%20)), fabric.Source{})
	}
	total := 0
	for _, entry := range d.Entries {
		total += entry.Count
	}
	if len(d.Entries) != mostAlike || total != 100 {
		t.Errorf("%d entries count %d lines", len(d.Entries), total)
	}
}

func FuzzLine(f *testing.F) {
	for line := range meanings {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var d Digest
		line := Parse(text)
		d.Read(line, fabric.Source{})
		if name := LinkDown(line.Message); !strings.Contains(text, name) || !strings.Contains(text, line.Host) {
			t.Errorf("%q or %q is not in the line", name, line.Host)
		}
	})
}

func TestAReasonOnALaterLineJoinsItsCall(t *testing.T) {
	const call, reason = "ibv_reg_mr err, arguments:", "Os { code: 12, message: \"Cannot allocate memory\" }"
	for gap, want := range map[int]*fabric.LogMeaning{0: cannotRegister, 4: cannotRegister, 20: unexplained} {
		texts := slices.Concat([]string{call}, slices.Repeat([]string{"len: 4096"}, gap), []string{reason})
		lines := maps.Collect(Lines(slices.All(texts)))
		if got := Explain(lines[0].Message); got != want || len(lines) != len(texts) {
			t.Errorf("after %d lines: %d of %d lines came, and the call means %+v", gap, len(lines), len(texts), got)
		}
	}
}
