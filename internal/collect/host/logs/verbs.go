package logs

import (
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/fabric"
)

// This file holds the errors of the verbs and of RDMA-CM, which every program reports in its own words.

// What to do next.
const (
	auditHere = "run `rocevet audit` on this host, and in the container if the program runs in one"
	auditBoth = "run `rocevet collect` on this host and on its peer, and give both files and this log to `rocevet audit`"
	probePath = "then test the path with `rocevet probe`"
	findFirst = "give `rocevet audit` the whole logs of all hosts, and their `dmesg`, to find the first error"
)

func meaning(gravity fabric.LogGravity, says, causes string, next ...string) *fabric.LogMeaning {
	return &fabric.LogMeaning{Gravity: gravity, Says: says, Causes: causes, Next: strings.Join(next, "\n")}
}

var (
	retriesExceeded = meaning(fabric.Fatal, "a request was never acknowledged, and its retries ran out (status 12)",
		"Packets do not reach the peer, or its answers do not come back. If that happens at once, look for a wrong GID index, "+
			"a missing route between rails, ARP answered by another port, or a small MTU on the path. "+
			"If it happens under load, look for loss, a link that flaps, or a peer that died.",
		auditBoth, probePath)
	flushed = meaning(fabric.Aftermath, "requests were flushed, because the connection had already failed or closed (status 5)",
		"This is never the cause. The first error is earlier in this log, or in the peer's.", findFirst)
	receiverNotReady = meaning(fabric.Fatal, "the peer had no receive buffer, and the retries ran out (status 13)",
		"The receiving program was too slow, or had stopped. The network delivered the request.",
		"look at the load and the log of the program on the peer, and give it more receive buffers")
	localProtection = meaning(fabric.Fatal, "the adapter could not use a local buffer (status 4)",
		"With GPU memory, ACS or the IOMMU usually blocks the transfer. Otherwise the program used memory that it had not registered.",
		"run `sudo rocevet audit` on this host, which reads ACS and the kernel's log",
		"with NCCL, try NCCL_NET_GDR_LEVEL=LOC: if the error goes, GPUDirect is at fault")
	remoteAccess = meaning(fabric.Fatal, "the peer refused access to its memory (status 10)",
		"The peer had freed the buffer or was exiting, or the program used a wrong key or address. The network delivered the request.",
		findFirst)
	remoteOperation = meaning(fabric.Fatal, "the peer's adapter could not carry out a request (status 11)",
		"The fault is on the peer, which usually logs status 4. With GPU memory, ACS or the IOMMU usually blocks the transfer there.",
		"run `sudo rocevet audit` on the peer, which reads ACS and the kernel's log")
	wrongLength = meaning(fabric.Fatal, "a message did not fit what the receiver expected (status 1 or 9)",
		"The two ends use different RoCE MTUs, message sizes or versions of the program.", auditBoth)
	localOperation = meaning(fabric.Fatal, "the adapter rejected a request as malformed (status 2)",
		"The program, its RDMA library and the adapter's firmware do not agree.",
		"check that the libraries in the container match the host's driver", auditHere)
	otherStatus = meaning(fabric.Fatal, "an RDMA request completed with an error",
		"The status in the line is a value of enum ibv_wc_status.", auditBoth)
)

var statuses = map[int]*fabric.LogMeaning{
	1: wrongLength, 2: localOperation, 4: localProtection, 5: flushed, 9: wrongLength,
	10: remoteAccess, 11: remoteOperation, 12: retriesExceeded, 13: receiverNotReady,
}

// numberedStatus matches the status of a completion as NCCL, perftest, SPDK, nvme-rdma and DRBD print it.
var numberedStatus = lazyregexp.MustCompile(strings.Join([]string{
	`got completion .*?(?:with error |status=(?:\w+\()?)(\d+).*opcode`, // NCCL's net_ib.cc
	`failed status (\d+): wr_id`,                                       // perftest
	`(?:cq error|error on cq).* \((\d+)\): `,                           // SPDK's nvmf_rdma_log_wc_status
	`for cqe .*failed with status .*\((\d+)\)`,                         // nvme_rdma_wr_error
	`wc\.status = (\d+) \(bad`,                                         // drbd_transport_rdma.c
}, "|"))

func explainStatus(lower string) *fabric.LogMeaning {
	if !strings.Contains(lower, "status") && !strings.Contains(lower, "got completion") && !strings.Contains(lower, "cq error") {
		return nil
	}
	match := numberedStatus.FindStringSubmatch(lower)
	if match == nil {
		return nil
	}
	status, _ := strconv.Atoi(strings.Join(match[1:], ""))
	if known := statuses[status]; known != nil || status == 0 {
		return known
	}
	return otherStatus
}

// Several programs report these.
var (
	noAnswerToARP = meaning(fabric.Fatal, "the peer's address could not be resolved, so the connection never started",
		"The GID in use has no route to the peer's, or nothing answered ARP. "+
			"The usual causes are a wrong GID index, rails that no route joins, and ports that share a subnet.", auditBoth)
	badGID = meaning(fabric.Fatal, "the adapter refused the address or the MTU of a connection",
		"The GID index names an empty slot, or a GID of another kind than the peer's, or one end is InfiniBand. "+
			"In a container, the device may have no netdev.", auditBoth)
	cannotRegister = meaning(fabric.Fatal, "memory could not be locked for RDMA",
		"The limit on locked memory is usually too low. Services, batch jobs and containers do not inherit that of a login shell.",
		"run `ulimit -l` where the program runs; it should say unlimited", auditHere)
	cannotRegisterGPU = meaning(fabric.Fatal, "the adapter could not register a buffer",
		"If it is GPU memory, GPUDirect RDMA is off or the GPU's BAR1 is full. Otherwise the limit on locked memory may be too low.",
		auditHere)
	rejected = meaning(fabric.Fatal, "the peer rejected the RDMA connection",
		"Nothing listens on that address and port over RDMA, or the listener refused the parameters. The network delivered the request.",
		"check that the target runs, and listens on the address of its RoCE port", auditBoth)
	unreachable = meaning(fabric.Fatal, "the peer did not answer the request for an RDMA connection",
		"The peer is down, or RoCE packets do not reach it although other packets may.", auditBoth, probePath)
	noRDMARoute = meaning(fabric.Fatal, "RDMA-CM found no RDMA device or route for an address",
		"The address is not on a RoCE port, as in a pod that was given no netdev of the device. "+
			"Or the route to the peer leaves by another port, or nothing answered ARP.", auditBoth)
	noDevice = meaning(fabric.Fatal, "the program could not find or open an RDMA device",
		"The driver or its library is missing, the device has another name, or a container was not given /dev/infiniband.", auditHere)
	unexplained = meaning(fabric.Worrying, "an RDMA call failed in a way that rocevet has no explanation for",
		"The line names the call and its error.", auditBoth)
)

var verbsSigns = []sign{
	// The words of ibv_wc_status_str and of enum ibv_wc_status
	row(receiverNotReady, "", "rnr retry count", "wc_rnr_retry_exc_err"),
	row(retriesExceeded, "", "transport retry count", "wc_retry_exc_err"),
	row(localProtection, "", "local protection error", "wc_loc_prot_err"),
	row(remoteAccess, "", "remote access error", "wc_rem_access_err"),
	row(remoteOperation, "", "remote operation error", "wc_rem_op_err"),
	row(wrongLength, "", "local length error", "remote invalid request", "wc_loc_len_err", "wc_rem_inv_req_err"),
	row(localOperation, "", "local qp operation", "wc_loc_qp_op_err"),
	row(flushed, "", "work request flushed", "wr flushed", "wc_wr_flush_err"),
	// The words of ibv_event_type_str
	row(meaning(fabric.Worrying, "a queue pair stopped, because a request from its peer did not fit it",
		"The two ends have different RoCE MTUs, or the peer wrote to memory that had been freed.", auditBoth),
		"", "local access violation work queue error", "invalid request local work queue error"),
	// UCX's own words, from uct_ib_mlx5_completion_with_err
	row(receiverNotReady, `\(synd `, "receive-no-ready retry"),
	row(localProtection, `\(synd `, "local protection"),
	row(remoteAccess, `\(synd `, "remote access"),
	row(remoteOperation, `\(synd `, "remote op", "remote qp"),
	row(wrongLength, `\(synd `, "local length", "invalid request"),

	row(meaning(fabric.Worrying, "an RDMA call failed, and was tried again", "If it failed for good, a later line says so.", findFirst),
		`ibv_\w+ failed`, "retrying"),
	row(meaning(fabric.Worrying, "the adapter refused to set a queue pair up",
		"The firmware or the RDMA library is too old for the program, or the program named a port that the device does not have.",
		"update the adapter's firmware and rdma-core", auditHere), `fail.* modify`, "qp to init"),
	row(noAnswerToARP, `fail.*(?:timed out|unreachable|no route)`, "ibv_modify_qp", "ibv_create_ah", "modify qp"),
	row(badGID, `fail|unable`, "ibv_modify_qp", "ibv_create_ah", "modify qp"),
	row(cannotRegister, `(?:fail|err).*cannot allocate memory`, "ibv_reg_mr", "ibv_create_cq", "ibv_create_qp", "ibv_create_srq"),
	row(meaning(fabric.Worrying, "the adapter could not create a queue of the size that was asked for",
		"The program wants a deeper queue than the device has, or the limit on locked memory is too low.",
		"compare the program's queue depths with max_qp_wr, max_srq_wr and max_cqe in `ibv_devinfo -v`", auditHere),
		`rdma|srq`, "unable to create srq", "unable to create completion queue", "rdma_create_qp failed", "rdma cq resize failed"),
	row(meaning(fabric.Fatal, "the program could not open RDMA-CM",
		"The module rdma_ucm is not loaded, there is no RDMA device, libibverbs lacks its provider, "+
			"or a container was not given /dev/infiniband/rdma_cm.",
		"run `modprobe rdma_ucm` on the host", auditHere), `fail`, "rdma_create_event_channel", "rdma_get_devices"),
	row(cannotRegisterGPU, `\) failed|failed(?: with|:|, bad address)`, "ibv_reg_mr", "ibv_reg_dmabuf_mr"),
	row(cannotRegisterGPU, `0x[0-9a-f]+: .*\[\d+\]`, "failed to register memory"), // Mooncake
	row(noDevice, `failed`, "ibv_open_device"),
	row(meaning(fabric.Worrying, "librdmacm found no RDMA device, so the program may have gone on over TCP",
		"The driver or its library is missing, or a container was not given /dev/infiniband.", auditHere),
		`cma:|librdmacm:`, "unable to get rdma device list", "no rdma devices found"),
	row(rejected, `error|fail|received`, "rdma_cm_event_rejected"),
	row(unreachable, `error|fail|received`, "rdma_cm_event_unreachable", "rdma_cm_event_connect_error"),
	row(noRDMARoute, "", "rdma_cm_event_addr_error", "rdma_cm_event_route_error"),
	row(noRDMARoute, `fail|error|no such device`, "rdma_resolve_addr", "rdma_resolve_route", "rdma_bind_addr", "rdma_create_ep"),

	row(unexplained, `^nccl warn net/ib|\b(?:ibv|rdma)_\w+(?:\(.*\))?:? (?:failed|err\b)`, "nccl warn net/ib", "ibv_", "rdma_"),
}
