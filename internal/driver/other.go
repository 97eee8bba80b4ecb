package driver

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Other stands for a driver of no known family. Its counters have the names that many drivers share.
var Other = &Family{
	Ethernet: []Counter{
		{Name: "rx_pfc_frames", Counts: fabric.RxPauseFrames},
		{Name: "tx_pfc_frames", Counts: fabric.TxPauseFrames},
		{Name: "rx_pause_frames", Counts: fabric.RxGlobalPauseFrames},
		{Name: "tx_pause_frames", Counts: fabric.TxGlobalPauseFrames},
		{Name: "rx_crc_errors", Counts: fabric.FCSErrors},
		{Name: "rx_oversize_packets", Counts: fabric.Oversize},
	},
	Hardware: []Counter{
		{Name: "rx_bytes", Counts: fabric.RxRDMABytes},
		{Name: "tx_bytes", Counts: fabric.TxRDMABytes},
		{Name: "rx_pkts", Counts: fabric.RxRDMAPackets},
		{Name: "tx_pkts", Counts: fabric.TxRDMAPackets},
	},
}

// PortCounters holds the names in an RDMA port's counters folder, which the
// InfiniBand specification defines. Data is counted in words of four bytes.
var PortCounters = []Counter{
	{Name: "port_rcv_data", Counts: fabric.RxRDMABytes, Scale: 4},
	{Name: "port_xmit_data", Counts: fabric.TxRDMABytes, Scale: 4},
	{Name: "port_rcv_packets", Counts: fabric.RxRDMAPackets},
	{Name: "port_xmit_packets", Counts: fabric.TxRDMAPackets},
}

// IsVirtualNIC reports whether a kernel driver is that of a virtual NIC, which has no counters of pause or priorities.
func IsVirtualNIC(name string) bool {
	return slices.Contains([]string{"virtio_net", "veth", "dummy", "tun", ice.VFDriver, "hv_netvsc", "vmxnet3"}, name)
}

// IsIWARPName reports whether only an iWARP driver gives an RDMA device such a name.
func IsIWARPName(device string) bool {
	return hasPrefix(device, []string{"iw", "siw", "i40iw", "cxgb", "erdma"})
}
