package driver

import "github.com/rocevet/rocevet/internal/fabric"

// rxe is Soft-RoCE.
var rxe = &Family{
	ID: "rxe", Prefixes: []string{"rxe"},
	Software: &Software{NodeDescription: "rxe", VendorID: "0xffffff", MTUOverhead: 80},

	Hardware: []Counter{
		{Name: "out_of_seq_request", Counts: fabric.OutOfSequence},
		{Name: "rcvd_seq_err", Counts: fabric.SequenceNAKs},
		{Name: "completer_retry_err", Counts: fabric.AckTimeouts},
		{Name: "duplicate_request", Counts: fabric.DuplicateRequests},
		{Name: "rcvd_rnr_err", Counts: fabric.RNRReceived},
		{Name: "send_rnr_err", Counts: fabric.RNRSent},
		{Name: "retry_exceeded_err", Counts: fabric.RetriesExceeded},
		{Name: "retry_rnr_exceeded_err", Counts: fabric.RNRRetriesExceeded},
		{Name: "rcvd_pkts", Counts: fabric.RxRDMAPackets},
		{Name: "sent_pkts", Counts: fabric.TxRDMAPackets},
	},
}
