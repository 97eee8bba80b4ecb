package pathprobe

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/rocevet/rocevet/internal/fabric"
)

// quoteReader reads the IPv4 header that a time-exceeded error quotes, which
// Linux shows only to a raw socket. It is nil without CAP_NET_RAW.
type quoteReader struct{ fd int }

func openQuoteReader() *quoteReader {
	const icmpFilter, allButTimeExceeded = 1, ^(1 << 11)
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.IPPROTO_ICMP)
	if err != nil {
		return nil
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_RAW, icmpFilter, allButTimeExceeded) // only spares the queue
	return &quoteReader{fd}
}

// take empties the queue, and returns the latest quoted ToS of a flow. The
// kernel feeds raw sockets first, so the quote is there when its error is.
func (q *quoteReader) take(port uint16, peer netip.AddrPort) (tos fabric.ToS, found bool) {
	if q == nil {
		return 0, false
	}
	var buffer [160]byte
	for range 1024 {
		size, err := unix.Read(q.fd, buffer[:])
		if err != nil {
			break
		}
		if quoted, ok := quotedToS(buffer[:size], port, peer); ok {
			tos, found = quoted, true
		}
	}
	return tos, found
}

func quotedToS(packet []byte, port uint16, peer netip.AddrPort) (fabric.ToS, bool) {
	const icmpHeader = 8
	icmp := afterIPv4Header(packet)
	if len(icmp) < icmpHeader {
		return 0, false
	}
	quoted := icmp[icmpHeader:]
	udp := afterIPv4Header(quoted)
	if len(udp) < 4 || quoted[9] != unix.IPPROTO_UDP {
		return 0, false
	}
	to := netip.AddrPortFrom(netip.AddrFrom4([4]byte(quoted[16:])), binary.BigEndian.Uint16(udp[2:]))
	return fabric.ToS(quoted[1]), to == peer && binary.BigEndian.Uint16(udp) == port
}

func afterIPv4Header(packet []byte) []byte {
	if len(packet) == 0 {
		return nil
	}
	length := int(packet[0]&0xf) * 4
	if length < 20 || length > len(packet) {
		return nil
	}
	return packet[length:]
}

func (q *quoteReader) close() {
	if q != nil && q.fd >= 0 {
		_ = unix.Close(q.fd)
		q.fd = -1
	}
}
