package pathprobe

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rocevet/rocevet/internal/fabric"
)

// read takes one datagram or error from a socket. It makes the system call
// itself because unix.Recvmsg drops an IPv6 address's flow information.
func (s *udpSockets) read(index, flags int) (arrival, error) {
	var name [unix.SizeofSockaddrInet6]byte
	vector := unix.Iovec{Base: &s.payload[0]}
	vector.SetLen(len(s.payload))
	header := unix.Msghdr{Name: &name[0], Namelen: uint32(len(name)), Iov: &vector, Iovlen: 1, Control: &s.control[0]}
	header.SetControllen(len(s.control))
	size, _, errno := unix.Syscall(unix.SYS_RECVMSG, uintptr(s.polled[index].Fd), uintptr(unsafe.Pointer(&header)), uintptr(flags))
	if errno != 0 {
		return arrival{}, errno
	}
	socket := &s.bound[index]
	got := arrival{datagram: datagram{local: socket.local, peer: parseSockaddr(name[:]), payload: s.payload[:size]}, at: time.Now()}
	items, err := unix.ParseSocketControlMessage(s.control[:header.Controllen])
	for _, item := range items {
		socket.apply(item, &got)
	}
	if got.notice.Kind != 0 {
		got.notice.Seq = quotedSeq(got.payload)
		if socket.local.Addr().Is4() {
			got.notice.ToS, got.notice.Quoted = s.quotes.take(socket.local.Port(), got.peer)
		} else {
			got.notice.ToS, got.notice.Quoted = fabric.ToS(binary.BigEndian.Uint32(name[4:])>>20), true
		}
	}
	return got, err
}

// apply adds one control message to an arrival.
func (s *udpSocket) apply(item unix.SocketControlMessage, got *arrival) {
	type key struct{ level, kind int32 }
	data := item.Data
	switch (key{item.Header.Level, item.Header.Type}) {
	case key{unix.IPPROTO_IP, unix.IP_TOS}:
		got.tos = fabric.ToS(data[0])
	case key{unix.IPPROTO_IPV6, unix.IPV6_TCLASS}:
		got.tos = fabric.ToS(binary.NativeEndian.Uint32(data))
	case key{unix.IPPROTO_IP, unix.IP_TTL}, key{unix.IPPROTO_IPV6, unix.IPV6_HOPLIMIT}:
		got.ttl = uint8(binary.NativeEndian.Uint32(data))
	case key{unix.IPPROTO_IP, unix.IP_PKTINFO}:
		got.local = netip.AddrPortFrom(netip.AddrFrom4([4]byte(data[8:])), s.local.Port())
	case key{unix.IPPROTO_IPV6, unix.IPV6_PKTINFO}:
		got.local = netip.AddrPortFrom(netip.AddrFrom16([16]byte(data)), s.local.Port())
	case key{unix.SOL_SOCKET, unix.SO_TIMESTAMPNS}:
		got.at = time.Unix((*unix.Timespec)(unsafe.Pointer(&data[0])).Unix())
	case key{unix.SOL_SOCKET, unix.SO_RXQ_OVFL}:
		drops := binary.NativeEndian.Uint32(data)
		got.overflows, s.drops = drops-s.drops, drops
	case key{unix.IPPROTO_IP, unix.IP_RECVERR}, key{unix.IPPROTO_IPV6, unix.IPV6_RECVERR}:
		got.notice = parseNotice(data)
	}
}

// parseNotice reads a sock_extended_err and the sender's address after it.
func parseNotice(data []byte) notice {
	const timeExceeded4, timeExceeded6 = 11, 3
	e := (*unix.SockExtendedErr)(unsafe.Pointer(&data[0]))
	n := notice{Kind: noticeUnreachable, From: parseSockaddr(data[unsafe.Sizeof(*e):]).Addr().As16()}
	switch {
	case e.Origin != unix.SO_EE_ORIGIN_ICMP && e.Origin != unix.SO_EE_ORIGIN_ICMP6:
		return notice{}
	case e.Origin == unix.SO_EE_ORIGIN_ICMP && e.Type == timeExceeded4, e.Origin == unix.SO_EE_ORIGIN_ICMP6 && e.Type == timeExceeded6:
		n.Kind = noticeExpired
	case unix.Errno(e.Errno) == unix.EMSGSIZE:
		n.Kind, n.MTU = noticeTooBig, uint16(e.Info)
	case unix.Errno(e.Errno) == unix.ECONNREFUSED:
		n.Kind = noticePortClosed
	}
	return n
}

func parseSockaddr(raw []byte) netip.AddrPort {
	port := binary.BigEndian.Uint16(raw[2:])
	switch binary.NativeEndian.Uint16(raw) {
	case unix.AF_INET:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
	case unix.AF_INET6:
		addr := netip.AddrFrom16([16]byte(raw[8:]))
		if zone := binary.NativeEndian.Uint32(raw[24:]); zone != 0 {
			addr = addr.WithZone(strconv.FormatUint(uint64(zone), 10))
		}
		return netip.AddrPortFrom(addr, port)
	}
	return netip.AddrPort{}
}
