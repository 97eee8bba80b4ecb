package fabric

// SettableTables are those of a host's port that a plan can put back. Each is known only if the input has the whole of it.
type SettableTables struct {
	ETS     Fact[ETS]
	Buffers Fact[ReceiveBuffers]
}

// ETS returns a host's table of transmit classes.
func (q *QoS) ETS() Fact[ETS] {
	if q.Settable == nil {
		return Fact[ETS]{}
	}
	return q.Settable.ETS
}

// Buffers returns a host's receive buffers.
func (q *QoS) Buffers() Fact[ReceiveBuffers] {
	if q.Settable == nil {
		return Fact[ReceiveBuffers]{}
	}
	return q.Settable.Buffers
}

// ETS is a host port's table of transmit classes. It is kept whole, so that a plan can put it back.
type ETS struct {
	ClassOf [PriorityCount]uint8
	// Discipline and Share, a percentage, are by class.
	Discipline [PriorityCount]Discipline
	Share      [PriorityCount]uint8
}

// ReceiveBuffers is how a host's port divides its receive buffer.
type ReceiveBuffers struct {
	BufferOf [PriorityCount]uint8
	Size     [PriorityCount]uint32 // bytes, by buffer
	// Total is the most that the sizes may add up to, or zero if the input does not say.
	Total uint32
}

// Lossless reports whether one of the priorities that have PFC uses a buffer.
func (b ReceiveBuffers) Lossless(buffer int, pfc PrioritySet) bool {
	for priority, of := range b.BufferOf {
		if int(of) == buffer && pfc.Has(Priority(priority)) {
			return true
		}
	}
	return false
}
