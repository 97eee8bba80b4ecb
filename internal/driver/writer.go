package driver

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
)

// Tool is a program that sets a host's QoS.
type Tool string

// DCB is iproute2's program, which serves every driver that has DCB.
const DCB Tool = "dcb"

// Object is a part of DCB that can be shown.
type Object string

// The objects, by dcb's names for them.
const (
	PFC     Object = "pfc"
	App     Object = "app"
	DCBX    Object = "dcbx"
	Buffers Object = "buffer"
)

// DSCPEntry is a change to one entry of the DSCP table. NoPriority stands for no entry.
type DSCPEntry struct {
	DSCP     fabric.DSCP
	Old, New fabric.Priority
}

// syntax is what differs between tools. Each netdev is a word of a shell command.
type syntax interface {
	show(netdev string, object Object) string
	takeDCBX(netdev string) string
	cable(netdev string, metres int) string
	pfc(netdev string, set fabric.PrioritySet) string
	marking(netdev string, trust fabric.Trust, entries []DSCPEntry) []string
	defaultToS(rdma *fabric.RDMA, tos fabric.ToS) []string
}

// Writer spells the shell commands for one host port. Findings, plans and the
// notes of `apply` all take theirs from it, so that they cannot disagree.
type Writer struct {
	port   *fabric.Port
	family *Family
	syntax syntax
	// netdev has the port's QoS, which a VF takes from its physical function. It is quoted.
	netdev string
}

// NewWriter uses the vendor's tool if that is chosen or, with none chosen, if
// the host has it. A port of another vendor gets dcb either way.
func NewWriter(port *fabric.Port, chosen Tool) Writer {
	w, nic := Writer{port: port, family: OfNIC(port), syntax: dcb{}}, cmp.Or(port.NIC, &fabric.NIC{})
	if w.family.syntax != nil && (chosen == w.family.Tool || (chosen == "" && nic.VendorTools)) {
		w.syntax = w.family.syntax
	}
	w.netdev = quote.Shell(cmp.Or(nic.QoSFrom, port.Netdev()))
	return w
}

// Show prints a part of the port's DCB settings.
func (w Writer) Show(object Object) string { return w.syntax.show(w.netdev, object) }

// PFC turns PFC on for those priorities and no others.
func (w Writer) PFC(set fabric.PrioritySet) string { return w.syntax.pfc(w.netdev, set) }

// Cable sets the length that the driver sizes its headroom for, in whole metres.
func (w Writer) Cable(length fabric.Metres) string {
	return w.syntax.cable(w.netdev, int(math.Ceil(float64(length))))
}

// Marking changes the DSCP table, and the trust mode unless that is empty.
func (w Writer) Marking(trust fabric.Trust, entries ...DSCPEntry) []string {
	return w.syntax.marking(w.netdev, trust, entries)
}

// TakeDCBX moves DCBX from the firmware to the host.
func (w Writer) TakeDCBX() string {
	if w.family.firmwareAgent != nil {
		return w.family.firmwareAgent(w.netdev, false)
	}
	if w.family.storedAgent != "" {
		return "# " + w.family.storedAgent
	}
	return w.syntax.takeDCBX(w.netdev)
}

// Lock says what must be done by hand before the driver takes DCB settings, or is empty.
func (w Writer) Lock() string {
	if w.port.QoS.DCBX.Value() != fabric.DCBXFirmware {
		return ""
	}
	return w.family.storedAgent
}

// Unlock returns the command without which the driver refuses DCB settings, and
// its undo. Both are empty if the driver takes them as it is.
func (w Writer) Unlock() (unlock, undo string) {
	if w.family.firmwareAgent == nil || w.port.QoS.DCBX.Value() != fabric.DCBXFirmware {
		return "", ""
	}
	return w.family.firmwareAgent(w.netdev, false), w.family.firmwareAgent(w.netdev, true)
}

// Pause sets 802.3x pause.
func (w Writer) Pause(pause fabric.Pause) string {
	return "ethtool -A " + w.netdev + " " + pause.String()
}

// ShowPause prints 802.3x pause.
func (w Writer) ShowPause() string { return "ethtool -a " + w.netdev }

// StormTimeout is the time for which a guarded NIC may stall before it stops sending pause.
const StormTimeout = 100 * time.Millisecond

// StormGuard turns the PFC storm guard on or off.
func (w Writer) StormGuard(on bool) string {
	timeout := StormTimeout
	if !on {
		timeout = 0
	}
	return fmt.Sprintf("ethtool --set-tunable %s pfc-prevention-tout %d", w.netdev, timeout.Milliseconds())
}

// ShowStormGuard prints the PFC storm guard's timeout.
func (w Writer) ShowStormGuard() string {
	return "ethtool --get-tunable " + w.netdev + " pfc-prevention-tout"
}

// SetsECN reports whether ECN and ShowECN have commands for the port.
func (w Writer) SetsECN() bool { return w.family.ecnFile != nil }

// ECN turns one side of DCQCN on or off for a priority.
func (w Writer) ECN(side ECNSide, priority fabric.Priority, on bool) string {
	value := "0"
	if on {
		value = "1"
	}
	return "echo " + value + " > " + quote.Shell(w.family.ecnFile(w.port.Netdev(), side, priority))
}

// ShowECN prints whether one side of DCQCN is on for a priority.
func (w Writer) ShowECN(side ECNSide, priority fabric.Priority) string {
	return "cat " + quote.Shell(w.family.ecnFile(w.port.Netdev(), side, priority))
}

// DefaultToS sets the ToS of the RDMA-CM connections that ask for none.
func (w Writer) DefaultToS(tos fabric.ToS) []string { return w.syntax.defaultToS(w.rdma(), tos) }

// DefaultVersion sets whether RDMA-CM connections use RoCEv2.
func (w Writer) DefaultVersion(v2 bool) []string {
	mode := "IB/RoCE v1"
	if v2 {
		mode = "RoCE v2"
	}
	return setCMDefault(w.rdma(), "default_roce_mode", mode)
}

// ForcedToS sets the ToS that overrides every application's.
func (w Writer) ForcedToS(tos fabric.ToS) string {
	file := fmt.Sprintf("/sys/class/infiniband/%s/tc/%d/traffic_class", w.rdma().Device, w.rdma().Number)
	return fmt.Sprintf("echo %d > %s", tos, quote.Shell(file))
}

// rdma gives a placeholder for a device that the input does not name.
func (w Writer) rdma() *fabric.RDMA {
	if own := w.port.RDMA; own != nil && own.Device != fabric.Unnamed {
		return own
	}
	return &fabric.RDMA{Device: "DEVICE", Number: cmp.Or(w.port.RDMA, &fabric.RDMA{Number: 1}).Number}
}

// SetMTU sets the MTU of a netdev.
func SetMTU(netdev string, mtu fabric.Bytes) string {
	return fmt.Sprintf("ip link set dev %s mtu %d", quote.Shell(netdev), mtu)
}

// setCMDefault writes through a configfs folder. The setting outlives the folder.
func setCMDefault(rdma *fabric.RDMA, file, value string) []string {
	folder := quote.Shell("/sys/kernel/config/rdma_cm/" + rdma.Device)
	return []string{
		"mkdir -p " + folder,
		fmt.Sprintf("echo %s > %s/ports/%d/%s", quote.Shell(value), folder, rdma.Number, file),
		"rmdir " + folder,
	}
}

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
