package pathprobe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ipv6FlowInfoSend makes the error queue give the traffic class that an
// ICMPv6 error quotes. It is IPV6_FLOWINFO_SEND of linux/in6.h.
const ipv6FlowInfoSend = 33

type udpSockets struct {
	polled  []unix.PollFd
	bound   []udpSocket // as polled
	byPort  map[socketKey]int
	quotes  *quoteReader
	payload []byte
	control []byte
}

type udpSocket struct {
	local netip.AddrPort
	drops uint32
}

type socketKey struct {
	port uint16
	is4  bool
}

func newSockets() *udpSockets {
	return &udpSockets{
		byPort: map[socketKey]int{}, quotes: openQuoteReader(),
		payload: make([]byte, maxPacket), control: make([]byte, 512),
	}
}

// bind adds a socket, and returns its port.
func (s *udpSockets) bind(local netip.AddrPort) (uint16, error) {
	family, level := unix.AF_INET, unix.IPPROTO_IP
	// PMTUDISC_PROBE sets don't-fragment and ignores what the kernel has learnt of the path.
	options := map[int]int{unix.IP_MTU_DISCOVER: unix.IP_PMTUDISC_PROBE, unix.IP_RECVERR: 1, unix.IP_RECVTOS: 1, unix.IP_RECVTTL: 1,
		unix.IP_PKTINFO: 1}
	if !local.Addr().Is4() {
		family, level = unix.AF_INET6, unix.IPPROTO_IPV6
		options = map[int]int{
			unix.IPV6_MTU_DISCOVER: unix.IPV6_PMTUDISC_PROBE, unix.IPV6_DONTFRAG: 1, unix.IPV6_V6ONLY: 1, ipv6FlowInfoSend: 1,
			unix.IPV6_RECVERR: 1, unix.IPV6_RECVTCLASS: 1, unix.IPV6_RECVHOPLIMIT: 1, unix.IPV6_RECVPKTINFO: 1,
		}
	}
	fd, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return 0, fmt.Errorf("open a UDP socket: %w", err)
	}
	port, err := configure(fd, level, options, local)
	if err != nil {
		_ = unix.Close(fd)
		return 0, fmt.Errorf("bind %s: %w", local, err)
	}
	s.byPort[socketKey{port, local.Addr().Is4()}] = len(s.bound)
	s.bound = append(s.bound, udpSocket{local: netip.AddrPortFrom(local.Addr(), port)})
	s.polled = append(s.polled, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	return port, nil
}

func configure(fd, level int, options map[int]int, local netip.AddrPort) (uint16, error) {
	for option, value := range options {
		if err := unix.SetsockoptInt(fd, level, option, value); err != nil {
			return 0, err
		}
	}
	for option, value := range map[int]int{unix.SO_RCVBUF: 4 << 20, unix.SO_TIMESTAMPNS: 1, unix.SO_RXQ_OVFL: 1} {
		if err := unix.SetsockoptInt(fd, unix.SOL_SOCKET, option, value); err != nil {
			return 0, err
		}
	}
	if err := unix.Bind(fd, sockaddr(local)); err != nil {
		return 0, err
	}
	name, err := unix.Getsockname(fd)
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		return uint16(name.Port), nil
	case *unix.SockaddrInet6:
		return uint16(name.Port), nil
	}
	return 0, err
}

func sockaddr(a netip.AddrPort) unix.Sockaddr {
	if a.Addr().Is4() {
		return &unix.SockaddrInet4{Port: int(a.Port()), Addr: a.Addr().As4()}
	}
	return &unix.SockaddrInet6{Port: int(a.Port()), Addr: a.Addr().As16(), ZoneId: zoneIndex(a.Addr().Zone())}
}

func zoneIndex(zone string) uint32 {
	if index, err := strconv.ParseUint(zone, 10, 32); err == nil || zone == "" {
		return uint32(index)
	}
	if netdev, err := net.InterfaceByName(zone); err == nil {
		return uint32(netdev.Index)
	}
	return 0
}

func (s *udpSockets) send(d datagram) error {
	var control []byte
	if source := d.local.Addr(); source.Is4() {
		control = unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: source.As4()})
		control = appendControl(control, unix.IPPROTO_IP, unix.IP_TOS, uint8(d.tos))
		control = appendControl(control, unix.IPPROTO_IP, unix.IP_TTL, d.ttl)
	} else {
		control = unix.PktInfo6(&unix.Inet6Pktinfo{Addr: source.As16()})
		control = appendControl(control, unix.IPPROTO_IPV6, unix.IPV6_TCLASS, uint8(d.tos))
		control = appendControl(control, unix.IPPROTO_IPV6, unix.IPV6_HOPLIMIT, d.ttl)
	}
	fd := int(s.polled[s.byPort[socketKey{d.local.Port(), d.local.Addr().Is4()}]].Fd)
	// An ICMP error about an earlier datagram fails the next call, once.
	var err error
	for range 4 {
		err = unix.Sendmsg(fd, d.payload, control, sockaddr(d.peer), 0)
		if err == nil || errors.Is(err, unix.ENOBUFS) || errors.Is(err, unix.EPERM) {
			return err
		}
	}
	if errors.Is(err, unix.EMSGSIZE) {
		return errTooLarge
	}
	return err
}

func appendControl(control []byte, level, kind int32, value uint8) []byte {
	item := make([]byte, unix.CmsgSpace(4))
	header := (*unix.Cmsghdr)(unsafe.Pointer(&item[0]))
	header.Level, header.Type = level, kind
	header.SetLen(unix.CmsgLen(4))
	binary.NativeEndian.PutUint32(item[unix.CmsgLen(0):], uint32(value))
	return append(control, item...)
}

func (s *udpSockets) receive(wait time.Duration, each func(arrival)) error {
	timeout := unix.NsecToTimespec(max(wait, 0).Nanoseconds())
	if _, err := unix.Ppoll(s.polled, &timeout, nil); err != nil && !errors.Is(err, unix.EINTR) {
		return fmt.Errorf("wait for datagrams: %w", err)
	}
	for i, polled := range s.polled {
		if polled.Revents&unix.POLLERR != 0 {
			s.drain(i, unix.MSG_ERRQUEUE, each)
		}
		if polled.Revents != 0 {
			s.drain(i, 0, each)
		}
	}
	return nil
}

// drain reads one queue of a socket. It is bounded, so that a flood starves
// neither the other sockets nor a request to stop.
func (s *udpSockets) drain(index, flags int, each func(arrival)) {
	for range 1024 {
		got, err := s.read(index, flags)
		if errors.Is(err, unix.EAGAIN) {
			return
		}
		if err == nil && (flags == 0 || got.notice.Kind != 0) {
			each(got)
		}
	}
}

func (*udpSockets) now() time.Time { return time.Now() }

func (s *udpSockets) close() {
	for _, polled := range s.polled {
		_ = unix.Close(int(polled.Fd))
	}
	s.polled = nil
	s.quotes.close()
}
