package pathprobe

import (
	"errors"
	"net/netip"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
)

// fullTTL is the TTL of every packet that is meant to arrive.
const fullTTL = 64

// errTooLarge means that the sending interface's MTU is too small.
var errTooLarge = errors.New("larger than the interface's MTU")

// datagram is a UDP payload with the header fields that matter here.
type datagram struct {
	local, peer netip.AddrPort
	tos         fabric.ToS
	ttl         uint8
	payload     []byte
}

// arrival is a datagram or, if notice.Kind is set, an ICMP error about one
// that was sent to peer.
type arrival struct {
	datagram
	at        time.Time
	overflows uint32 // datagrams that the socket has dropped since the last arrival
	notice    notice
}

// sockets is a set of UDP sockets that never fragment, and their clock. One
// goroutine uses it, so that a stall delays a timeout along with the replies.
type sockets interface {
	send(datagram) error
	// receive waits until something arrives, for at most wait, and hands over
	// what is queued. A payload is valid only during the call.
	receive(wait time.Duration, each func(arrival)) error
	now() time.Time
	close()
}
