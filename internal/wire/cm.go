package wire

import "strconv"

// CMType is the kind of a connection management message.
type CMType uint16

// The messages that open and close a connection.
const (
	CMRequest           CMType = 0x10
	CMReceipt           CMType = 0x11 // MRA: the answer will take longer
	CMReject            CMType = 0x12
	CMReply             CMType = 0x13
	CMReady             CMType = 0x14
	CMDisconnectRequest CMType = 0x15
	CMDisconnectReply   CMType = 0x16
)

// CM is a connection management message. "Local" is its sender.
type CM struct {
	Type              CMType
	LocalID, RemoteID uint32

	// In a request or a reply:
	QP uint32
	// PSN is the first that the message's sender expects to receive.
	PSN uint32

	// In a request:
	Port       uint16 // of rdma_cm's service, or zero
	PathMTU    uint16
	RetryCount uint8

	Reason RejectReason // in a rejection
}

// ParseCM reads a management datagram. It reports false for another class of
// datagram, and for one that was cut before the fields that its type needs.
func ParseCM(mad []byte) (CM, bool) {
	const headerSize, classCM = 24, 0x07
	if len(mad) < headerSize+8 || mad[1] != classCM {
		return CM{}, false
	}
	body := mad[headerSize:]
	m := CM{Type: CMType(be16(mad[16:])), LocalID: be32(body), RemoteID: be32(body[4:])}
	switch m.Type {
	case CMRequest:
		if len(body) < 51 {
			return CM{}, false
		}
		m.QP, m.PSN, m.RetryCount = be24(body[32:]), be24(body[44:]), body[47]&7
		if code := body[50] >> 4; code >= 1 && code <= 5 {
			m.PathMTU = 128 << code
		}
		if isIPService := be32(body[8:]) == 0 && body[12] == 1; isIPService {
			m.Port = be16(body[14:])
		}
	case CMReply:
		if len(body) < 23 {
			return CM{}, false
		}
		m.QP, m.PSN = be24(body[12:]), be24(body[20:])
	case CMReject:
		if len(body) >= 12 {
			m.Reason = RejectReason(be16(body[10:]))
		}
	}
	return m, true
}

// RejectReason says why a connection was refused.
type RejectReason uint16

var rejectReasons = map[RejectReason]string{
	1:  "no queue pair available",
	3:  "no resources",
	4:  "timeout",
	5:  "unsupported request",
	6:  "invalid communication ID",
	8:  "nothing listens on that port",
	9:  "invalid transport type",
	10: "stale connection",
	12: "invalid GID",
	15: "invalid traffic class",
	26: "invalid path MTU",
	27: "too few responder resources",
	28: "refused by the application",
}

func (r RejectReason) String() string {
	text := "reason " + strconv.Itoa(int(r))
	if name, ok := rejectReasons[r]; ok {
		text += ", " + name
	}
	return text
}
