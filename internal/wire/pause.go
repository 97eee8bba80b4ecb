package wire

import "github.com/rocevet/rocevet/internal/fabric"

// Pause is a PFC or 802.3x frame. A time is in quanta of 512 bit times, and
// zero means resume.
type Pause struct {
	// Global is true for 802.3x, whose one time is Quanta[0].
	Global     bool
	Priorities fabric.PrioritySet
	Quanta     [fabric.PriorityCount]uint16
}

// ParsePause reads the body of a MAC control frame, and reports whether it is a pause.
func ParsePause(body []byte) (Pause, bool) {
	const opcodePause, opcodePFC = 0x0001, 0x0101
	var pause Pause
	switch {
	case len(body) >= 4 && be16(body) == opcodePause:
		pause.Global, pause.Quanta[0] = true, be16(body[2:])
	case len(body) >= 4+2*fabric.PriorityCount && be16(body) == opcodePFC:
		pause.Priorities = fabric.PrioritySet(body[3])
		for i := range pause.Quanta {
			pause.Quanta[i] = be16(body[4+2*i:])
		}
	default:
		return pause, false
	}
	return pause, true
}
