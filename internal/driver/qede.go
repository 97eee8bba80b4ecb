package driver

import "github.com/rocevet/rocevet/internal/fabric"

// qede is Marvell's FastLinQ, with qedr.
var qede = &Family{
	ID: "qede", Prefixes: []string{"qed"}, RDMAModule: "qedr",

	Ethernet: []Counter{
		{Name: "rx_pfc_frames", Counts: fabric.RxPauseFrames},
		{Name: "tx_pfc_frames", Counts: fabric.TxPauseFrames},
		{Name: "rx_pause_frames", Counts: fabric.RxGlobalPauseFrames},
		{Name: "tx_pause_frames", Counts: fabric.TxGlobalPauseFrames},
		{Name: "brb_discards", Counts: fabric.RxDiscards},
		{Name: "brb_truncates", Counts: fabric.RxDiscards},
		{Name: "rx_crc_errors", Counts: fabric.FCSErrors},
		{Name: "rx_oversize_packets", Counts: fabric.Oversize},
	},
	NoPortCounters: true,
	MayRunIWARP:    true,
}
