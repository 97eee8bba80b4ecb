package wire

import (
	"net"
	"strings"

	"github.com/google/gopacket"
	"github.com/google/gopacket/layers"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	ouiIEEE = 0x0080c2
	ouiCEE  = 0x001b21
)

// ParseLLDP reads the body of an LLDP frame, with its IEEE or CEE DCBX. It
// reports false for a frame that is cut or malformed.
func ParseLLDP(body []byte) (fabric.Advertisement, bool) {
	packet := gopacket.NewPacket(body, layers.LayerTypeLinkLayerDiscovery, gopacket.NoCopy)
	frame, ok := packet.Layer(layers.LayerTypeLinkLayerDiscovery).(*layers.LinkLayerDiscovery)
	if !ok {
		return fabric.Advertisement{}, false
	}
	ad := fabric.Advertisement{Port: text(frame.PortID.ID)}
	if frame.PortID.Subtype == layers.LLDPPortIDSubtypeMACAddr {
		ad.Port = net.HardwareAddr(frame.PortID.ID).String()
	}
	for _, tlv := range frame.Values {
		switch {
		case tlv.Type == layers.LLDPTLVSysName:
			ad.System = text(tlv.Value)
		case tlv.Type != layers.LLDPTLVOrgSpecific || len(tlv.Value) < 4:
		case be24(tlv.Value) == ouiIEEE:
			readIEEE(&ad, tlv.Value[3], tlv.Value[4:])
		case be24(tlv.Value) == ouiCEE && tlv.Value[3] == 2:
			readCEE(&ad, tlv.Value[4:])
		}
	}
	return ad, true
}

func text(b []byte) string { return strings.ToValidUTF8(strings.TrimRight(string(b), "\x00"), "?") }

func readIEEE(ad *fabric.Advertisement, subtype uint8, value []byte) {
	const ets, pfc, application = 9, 11, 12
	switch {
	case subtype == ets && len(value) >= 13:
		readClasses(ad, value[1:])
	case subtype == pfc && len(value) >= 2:
		ad.HasPFC, ad.Willing, ad.PFC = true, value[0]&0x80 != 0, fabric.PrioritySet(value[1])
	case subtype == application && len(value) >= 1:
		selectors := [8]string{"reserved", "ethertype", "tcp", "udp", "port", "dscp", "reserved", "reserved"}
		for entry := value[1:]; len(entry) >= 3; entry = entry[3:] {
			ad.Applications = append(ad.Applications, fabric.AdvertisedApplication{
				Selector:   selectors[entry[0]&7],
				Value:      be16(entry[1:]),
				Priorities: fabric.Priorities(fabric.Priority(entry[0] >> 5)),
			})
		}
	default:
		return
	}
	ad.DCBX = "ieee"
}

// readCEE reads the older DCBX, which nests its features in one TLV.
func readCEE(ad *fabric.Advertisement, nested []byte) {
	const groups, pfc, application, common = 2, 3, 4, 4
	ad.DCBX = "cee"
	for len(nested) >= 2 {
		kind, end := nested[0]>>1, 2+int(be16(nested)&0x1ff)
		if end > len(nested) {
			return
		}
		value := nested[2:end]
		nested = nested[end:]
		if len(value) <= common || value[2]&0x80 == 0 {
			continue // not a feature, or one that is off
		}
		switch feature := value[common:]; {
		case kind == groups && len(feature) >= 12:
			readClasses(ad, feature)
		case kind == pfc:
			ad.HasPFC, ad.Willing, ad.PFC = true, value[2]&0x40 != 0, fabric.PrioritySet(feature[0])
		case kind == application:
			for ; len(feature) >= 6; feature = feature[6:] {
				ad.Applications = append(ad.Applications, fabric.AdvertisedApplication{
					Selector:   [4]string{"ethertype", "port", "reserved", "reserved"}[feature[2]&3],
					Value:      be16(feature),
					Priorities: fabric.PrioritySet(feature[5]),
				})
			}
		}
	}
}

// readClasses reads a class nibble for each priority, then a percentage for each class.
func readClasses(ad *fabric.Advertisement, table []byte) {
	ad.Classes, ad.Percent = nil, nil
	for i := range fabric.PriorityCount {
		ad.Classes = append(ad.Classes, int(be32(table)>>(28-4*i)&15))
		ad.Percent = append(ad.Percent, int(table[4+i]))
	}
}
