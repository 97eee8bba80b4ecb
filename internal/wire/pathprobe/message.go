// Package pathprobe measures how a fabric treats RoCE's traffic classes on
// each ECMP path, with UDP probes to a responder. It yields measurements,
// never verdicts.
package pathprobe

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"net/netip"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// DefaultPort is the responder's UDP port. RoCE devices keep 4791 for themselves.
const DefaultPort = 14791

// A datagram is a base transport header, a message, a MAC and zero padding.
const (
	protocolVersion = 1
	bthSize         = 12
	macSize         = 16
	opcodeUDSend    = 0x64
	opcodeCNP       = 0x81
	// maxPacket is the largest IP packet that is sent or answered in full.
	maxPacket fabric.Bytes = 9216
)

var (
	magic       = [4]byte{'R', 'V', 'E', 'T'}
	messageSize = binary.Size(message{})
	minDatagram = bthSize + messageSize + macSize
)

type kind uint8

const (
	kindProbe      kind = iota + 1
	kindCounted         // a probe that adds to its subject's tally
	kindCNP             // a probe shaped like a congestion notification
	kindStartVerbs      // start the server side of an RDMA test
	kindStopVerbs
	kindReply
)

type status uint8

const (
	statusOK       status = iota
	statusTooLarge        // the responder's interface cannot send the reply that was asked for
	statusVerbsOff
	statusVerbsStale
	statusVerbsBusy
	statusVerbsNoProgram
	statusVerbsNoGID
	statusVerbsFailed
)

// message has one layout in both directions, so that a reply always fits in
// the size of its request.
type message struct {
	Magic   [4]byte
	Version uint8
	Kind    kind
	Run     uint64 // random; tallies are kept for each run
	Seq     uint32
	Ask     ask
	Answer  answer
}

// ask is the prober's part. A port of zero stands for the request's source port.
type ask struct {
	// ReplyPort lets a flow be tested in one direction, while a flow that works
	// carries the other. The reply always goes to the request's source address.
	ReplyPort uint16
	Subject   uint16 // the flow that Tally and Notice are about
	ReplySize uint16 // of the UDP payload; cut to the request's
	ReplyToS  fabric.ToS
	ReplyTTL  uint8 // zero stands for fullTTL
	Verbs     verbsOrder
}

// answer is the responder's part.
type answer struct {
	Status  status
	ToS     fabric.ToS // of the request, on arrival
	TTL     uint8
	Address address // the request's source, as seen
	Port    uint16
	Tally   uint32
	Shed    uint32 // datagrams that the responder has dropped itself, from any peer
	Dwell   uint32 // nanoseconds from arrival to reply
	Notice  notice // the last about a reply to the subject
	Ticket  uint64 // admits one verbsOrder
	Server  uint16 // the port of the RDMA test's server
	Name    [64]byte
}

type noticeKind uint8

const (
	noticeExpired noticeKind = iota + 1
	noticeTooBig
	noticePortClosed
	noticeUnreachable
)

// notice is an ICMP error about a datagram that was sent.
type notice struct {
	Kind   noticeKind
	From   address
	MTU    uint16
	Seq    uint32 // zero when the router quoted too little
	Quoted bool   // whether ToS is known
	ToS    fabric.ToS
}

type address [16]byte

func (a address) addr() netip.Addr { return netip.AddrFrom16(a).Unmap() }

func (a *answer) name() string {
	name, _, _ := bytes.Cut(a.Name[:], []byte{0})
	return strings.ToValidUTF8(string(name), "?")
}

// encode returns a datagram of the given size, or of the smallest.
func (m message) encode(key []byte, size int) []byte {
	m.Magic, m.Version = magic, protocolVersion
	data := make([]byte, max(size, minDatagram))
	data[0] = opcodeUDSend
	if m.Kind == kindCNP {
		data[0] = opcodeCNP
	}
	binary.BigEndian.PutUint16(data[2:], 0xffff)   // the default partition
	binary.BigEndian.PutUint32(data[4:], 0xfffffe) // one queue pair, since some switches hash on it
	binary.BigEndian.PutUint32(data[8:], m.Seq&0xffffff)
	_, _ = binary.Encode(data[bthSize:], binary.BigEndian, &m) // the size is fixed, and fits
	if len(key) > 0 {
		copy(data[bthSize+messageSize:], mac(key, data))
	}
	return data
}

// decode reports false for anything but a message of this version that, if
// there is a key, was signed with it.
func decode(data, key []byte) (message, bool) {
	var m message
	if len(data) < minDatagram || [4]byte(data[bthSize:]) != magic {
		return m, false
	}
	if len(key) > 0 && !hmac.Equal(mac(key, data), data[minDatagram-macSize:minDatagram]) {
		return m, false
	}
	_, err := binary.Decode(data[bthSize:], binary.BigEndian, &m)
	return m, err == nil && m.Version == protocolVersion && m.Kind >= kindProbe && m.Kind <= kindReply
}

func mac(key, data []byte) []byte {
	hash := hmac.New(sha256.New, key)
	hash.Write(data[:bthSize+messageSize])
	return hash.Sum(nil)[:macSize]
}

// quotedSeq returns the sequence number in the start of a datagram, or zero.
func quotedSeq(quote []byte) uint32 {
	if len(quote) < bthSize {
		return 0
	}
	return binary.BigEndian.Uint32(quote[8:]) & 0xffffff
}

// headerSize returns the size of the IP and UDP headers.
func headerSize(addr netip.Addr) fabric.Bytes {
	if addr.Is4() {
		return 28
	}
	return 48
}
