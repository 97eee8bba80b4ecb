package counters

import "github.com/rocevet/rocevet/internal/fabric"

// Hardware holds the names in an RDMA port's hw_counters folder.
var Hardware = newListing(fabric.CounterRange(fabric.RxRDMABytes, fabric.MTUDiscards), map[fabric.Driver][]row{
	fabric.Mlx5: {
		{name: "np_ecn_marked_roce_packets", counter: fabric.ECNMarked},
		{name: "np_cnp_sent", counter: fabric.CNPSent},
		{name: "rp_cnp_handled", counter: fabric.CNPHandled},
		{name: "rp_cnp_ignored", counter: fabric.CNPIgnored},
		{name: "out_of_sequence", counter: fabric.OutOfSequence, bits: 32},
		{name: "packet_seq_err", counter: fabric.SequenceNAKs, bits: 32},
		{name: "implied_nak_seq_err", counter: fabric.ImpliedNAKs, bits: 32},
		{name: "local_ack_timeout_err", counter: fabric.AckTimeouts, bits: 32},
		{name: "roce_adp_retrans", counter: fabric.AdaptiveRetransmits, bits: 32, optional: true},
		{name: "duplicate_request", counter: fabric.DuplicateRequests, bits: 32},
		{name: "rnr_nak_retry_err", counter: fabric.RNRReceived, bits: 32},
		{name: "out_of_buffer", counter: fabric.RNRSent, bits: 32},
		{name: "req_transport_retries_exceeded", counter: fabric.RetriesExceeded, bits: 32, optional: true},
		{name: "req_rnr_retries_exceeded", counter: fabric.RNRRetriesExceeded, bits: 32, optional: true},
		{name: "rx_icrc_encapsulated", counter: fabric.ICRCErrors, optional: true},
	},
	fabric.Bnxt: {
		{name: "rx_ecn_marked_pkts", counter: fabric.ECNMarked, optional: true},
		{name: "tx_cnp_pkts", counter: fabric.CNPSent, optional: true},
		{name: "rx_cnp_pkts", counter: fabric.CNPHandled, optional: true},
		{name: "oos_drop_count", counter: fabric.OutOfSequence},
		{name: "seq_err_naks_rcvd", counter: fabric.SequenceNAKs},
		{name: "missing_resp", counter: fabric.ImpliedNAKs},
		{name: "to_retransmits", counter: fabric.AckTimeouts},
		{name: "dup_req", counter: fabric.DuplicateRequests},
		{name: "rnr_naks_rcvd", counter: fabric.RNRReceived},
		{name: "rx_out_of_buffer", counter: fabric.RNRSent, optional: true},
		{name: "max_retry_exceeded", counter: fabric.RetriesExceeded},
		{name: "rx_bytes", counter: fabric.RxRDMABytes},
		{name: "tx_bytes", counter: fabric.TxRDMABytes},
		{name: "rx_pkts", counter: fabric.RxRDMAPackets},
		{name: "tx_pkts", counter: fabric.TxRDMAPackets},
	},
	// The optional names are in Intel's own driver, and not in Linux 6.12.
	fabric.Ice: {
		{name: "RxECNMrkd", counter: fabric.ECNMarked},
		{name: "cnpSent", counter: fabric.CNPSent},
		{name: "cnpHandled", counter: fabric.CNPHandled},
		{name: "cnpIgnored", counter: fabric.CNPIgnored},
		{name: "Rcvd Out of order packets", counter: fabric.OutOfSequence, optional: true},
		{name: "Nak Sequence Error", counter: fabric.SequenceNAKs, optional: true},
		{name: "Nak Sequence Error Implied", counter: fabric.ImpliedNAKs, optional: true},
		{name: "RTO", counter: fabric.AckTimeouts, optional: true},
		{name: "RNR received", counter: fabric.RNRReceived, optional: true},
		{name: "RNR sent", counter: fabric.RNRSent, optional: true},
		{name: "CRC errors", counter: fabric.ICRCErrors, optional: true},
		{name: "ip4InOctets", counter: fabric.RxRDMABytes},
		{name: "ip6InOctets", counter: fabric.RxRDMABytes},
		{name: "ip4OutOctets", counter: fabric.TxRDMABytes},
		{name: "ip6OutOctets", counter: fabric.TxRDMABytes},
		{name: "ip4InPkts", counter: fabric.RxRDMAPackets},
		{name: "ip6InPkts", counter: fabric.RxRDMAPackets},
		{name: "ip4OutPkts", counter: fabric.TxRDMAPackets},
		{name: "ip6OutPkts", counter: fabric.TxRDMAPackets},
	},
	fabric.Ionic: {
		{name: "rx_rdma_ecn_pkts", counter: fabric.ECNMarked},
		{name: "tx_rdma_cnp_pkts", counter: fabric.CNPSent},
		{name: "rx_rdma_cnp_pkts", counter: fabric.CNPHandled},
		{name: "resp_rx_outouf_seq", counter: fabric.OutOfSequence},
		{name: "req_rx_pkt_seq_err", counter: fabric.SequenceNAKs},
		{name: "req_rx_impl_nak_seq_err", counter: fabric.ImpliedNAKs},
		{name: "tx_rdma_ack_timeout", counter: fabric.AckTimeouts, optional: true},
		{name: "resp_rx_dup_request", counter: fabric.DuplicateRequests},
		{name: "req_rx_rnr_retry_err", counter: fabric.RNRReceived},
		{name: "resp_rx_outof_buf", counter: fabric.RNRSent},
		{name: "req_tx_retry_excd_err", counter: fabric.RetriesExceeded},
		{name: "rx_rdma_mtu_discard_pkts", counter: fabric.MTUDiscards, optional: true},
		{name: "rx_rdma_ucast_bytes", counter: fabric.RxRDMABytes},
		{name: "tx_rdma_ucast_bytes", counter: fabric.TxRDMABytes},
		{name: "rx_rdma_ucast_pkts", counter: fabric.RxRDMAPackets},
		{name: "tx_rdma_ucast_pkts", counter: fabric.TxRDMAPackets},
	},
	fabric.Hns: {
		{name: "tx_cnp_pkt", counter: fabric.CNPSent},
		{name: "rx_cnp_pkt", counter: fabric.CNPHandled},
		{name: "rx_pkt", counter: fabric.RxRDMAPackets},
		{name: "tx_pkt", counter: fabric.TxRDMAPackets},
	},
	fabric.Rxe: {
		{name: "out_of_seq_request", counter: fabric.OutOfSequence},
		{name: "rcvd_seq_err", counter: fabric.SequenceNAKs},
		{name: "completer_retry_err", counter: fabric.AckTimeouts},
		{name: "duplicate_request", counter: fabric.DuplicateRequests},
		{name: "rcvd_rnr_err", counter: fabric.RNRReceived},
		{name: "send_rnr_err", counter: fabric.RNRSent},
		{name: "retry_exceeded_err", counter: fabric.RetriesExceeded},
		{name: "retry_rnr_exceeded_err", counter: fabric.RNRRetriesExceeded},
		{name: "rcvd_pkts", counter: fabric.RxRDMAPackets},
		{name: "sent_pkts", counter: fabric.TxRDMAPackets},
	},
	fabric.Qede: {},
	anyDriver: {
		{name: "rx_bytes", counter: fabric.RxRDMABytes},
		{name: "tx_bytes", counter: fabric.TxRDMABytes},
		{name: "rx_pkts", counter: fabric.RxRDMAPackets},
		{name: "tx_pkts", counter: fabric.TxRDMAPackets},
	},
})

// Port holds the names in an RDMA port's counters folder, which the
// InfiniBand specification defines. Data is counted in words of four bytes.
var Port = newListing(fabric.CounterSet{}, map[fabric.Driver][]row{
	anyDriver: {
		{name: "port_rcv_data", counter: fabric.RxRDMABytes, scale: 4},
		{name: "port_xmit_data", counter: fabric.TxRDMABytes, scale: 4},
		{name: "port_rcv_packets", counter: fabric.RxRDMAPackets},
		{name: "port_xmit_packets", counter: fabric.TxRDMAPackets},
	},
	// qedr answers these queries without filling anything in.
	fabric.Qede: {},
})

// Traffic holds the counters of RDMA bytes and packets.
var Traffic = fabric.CounterRange(fabric.RxRDMABytes, fabric.TxRDMAPackets)
