package redact

import (
	"encoding/binary"

	"github.com/rocevet/rocevet/internal/wire"
)

// Frame renames the addresses and names in a frame whose payload is blank already. It leaves the ICRC to the caller.
func (r *Renamer) Frame(link wire.LinkType, frame []byte) []byte {
	wire.EditAddresses(link, frame, wire.AddressEditor{MAC: r.mac, IPv4: r.ipv4, IPv6: r.ipv6})
	var packet wire.Packet
	body := wire.Decode(link, frame, &packet)
	if packet.Kind == wire.LLDP {
		head := len(frame) - len(body)
		return append(frame[:head:head], r.lldp(body)...)
	}
	const guidOfRequest = 24 + 16 // the sender's, after the datagram's header and three IDs
	if message, ok := wire.ParseCM(body); ok && message.Type == wire.CMRequest {
		r.guid(body[guidOfRequest : guidOfRequest+8])
	}
	return frame
}

func (r *Renamer) lldp(body []byte) (out []byte) {
	const portID, systemName, portIsMAC, longest = 2, 5, 3, 0x1ff
	for len(body) >= 2 && 2+int(binary.BigEndian.Uint16(body)&longest) <= len(body) {
		kind, value := body[0]>>1, body[2:2+binary.BigEndian.Uint16(body)&longest]
		body = body[2+len(value):]
		switch {
		case kind == portID && len(value) == 7 && value[0] == portIsMAC:
			r.mac(value[1:])
		case kind == portID || kind == systemName:
			value = []byte(r.Text(string(value)))
			value = value[:min(len(value), longest)]
		}
		out = append(binary.BigEndian.AppendUint16(out, uint16(kind)<<9|uint16(len(value))), value...)
	}
	return append(out, body...)
}
