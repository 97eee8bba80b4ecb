package wire

import (
	"net"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

const (
	ouiIEEE = 0x0080c2
	ouiCEE  = 0x001b21
)

// ParseLLDP reads the body of an LLDP frame, with its IEEE or CEE DCBX. It
// reports false for a frame that is cut or malformed.
//
// It does without gopacket's layers, whose tables would take 10 MB in every
// process that links them, the exporter included.
func ParseLLDP(body []byte) (fabric.Advertisement, bool) {
	const last, chassisID, portID, systemName, organisation = 0, 1, 2, 5, 127
	const portIsMAC = 3
	var ad fabric.Advertisement
	var hasChassis, hasPort bool
	for {
		kind, value, rest, ok := nextTLV(body)
		body = rest
		switch {
		case !ok || (kind == last && (!hasChassis || !hasPort)):
			return fabric.Advertisement{}, false
		case kind == last:
			return ad, true
		case kind == chassisID:
			hasChassis = len(value) >= 2
		case kind == portID && len(value) >= 2:
			hasPort, ad.Port = true, text(value[1:])
			if value[0] == portIsMAC {
				ad.Port = net.HardwareAddr(value[1:]).String()
			}
		case kind == systemName:
			ad.System = text(value)
		case kind != organisation || len(value) < 4:
		case be24(value) == ouiIEEE:
			readIEEE(&ad, value[3], value[4:])
		case be24(value) == ouiCEE && value[3] == 2:
			readCEE(&ad, value[4:])
		}
	}
}

// nextTLV splits off 7 bits of type, 9 of length, and the value.
func nextTLV(data []byte) (kind uint8, value, rest []byte, ok bool) {
	if len(data) < 2 {
		return 0, nil, nil, false
	}
	end := 2 + int(be16(data)&0x1ff)
	if end > len(data) {
		return 0, nil, nil, false
	}
	return data[0] >> 1, data[2:end], data[end:], true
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
	for {
		kind, value, rest, ok := nextTLV(nested)
		if !ok {
			return
		}
		nested = rest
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
