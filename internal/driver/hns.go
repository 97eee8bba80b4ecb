package driver

import "github.com/rocevet/rocevet/internal/fabric"

// hns is HiSilicon's, with hns3.
var hns = &Family{
	ID: "hns", Prefixes: []string{"hns", "hclge"}, RDMAModule: "hns_roce_hw_v2",
	VFs: pciIDs("19E5", "A22E", "A22F"),

	// The unit of hns3's xoff_time counters is not documented, so they are not used.
	Ethernet: []Counter{
		{Name: "mac_rx_pfc_pri#_pkt_num", Counts: fabric.RxPauseFrames},
		{Name: "mac_tx_pfc_pri#_pkt_num", Counts: fabric.TxPauseFrames},
		{Name: "mac_rx_mac_pause_num", Counts: fabric.RxGlobalPauseFrames},
		{Name: "mac_tx_mac_pause_num", Counts: fabric.TxGlobalPauseFrames},
		{Name: "mac_rx_fcs_err_pkt_num", Counts: fabric.FCSErrors},
		{Name: "mac_rx_oversize_pkt_num", Counts: fabric.Oversize},
	},
	Hardware: []Counter{
		{Name: "tx_cnp_pkt", Counts: fabric.CNPSent},
		{Name: "rx_cnp_pkt", Counts: fabric.CNPHandled},
		{Name: "rx_pkt", Counts: fabric.RxRDMAPackets},
		{Name: "tx_pkt", Counts: fabric.TxRDMAPackets},
	},
}
