package fabric

import (
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// Bytes is a size.
type Bytes int64

// Speed is a link rate in Mb/s.
type Speed int64

// Gbps is one gigabit a second.
const Gbps Speed = 1000

// InGbps returns the rate in Gb/s.
func (s Speed) InGbps() float64 { return float64(s) / float64(Gbps) }

// BytesPerSecond returns the rate in bytes a second.
func (s Speed) BytesPerSecond() float64 { return float64(s) * 1e6 / 8 }

// PauseTime returns how long the given pause quanta, of 512 bit times each, last.
func (s Speed) PauseTime(quanta int) time.Duration {
	return time.Duration(float64(quanta) * 512e3 / float64(s))
}

func (s Speed) String() string { return strconv.FormatFloat(s.InGbps(), 'f', -1, 64) + "G" }

// MarshalYAML writes the speed with its unit, which ParseSpeed requires.
func (s Speed) MarshalYAML() (any, error) { return s.String(), nil }

// Metres is a cable length.
type Metres float64

func (m Metres) String() string { return strconv.FormatFloat(float64(m), 'f', -1, 64) + "m" }

// Fraction is a share or a probability, from 0 to 1.
type Fraction float64

func (f Fraction) String() string {
	return strconv.FormatFloat(float64(f)*100, 'f', -1, 32) + "%"
}

// DSCP is a differentiated-services code point, from 0 to 63.
type DSCP uint8

// DSCPCount is the number of code points.
const DSCPCount = 64

// ToS is the whole traffic-class byte: the DSCP and the two ECN bits.
type ToS uint8

// DSCP returns the upper six bits.
func (t ToS) DSCP() DSCP { return DSCP(t >> 2) }

// ToS returns the byte that carries d and the ECN-capable mark ECT(0).
func (d DSCP) ToS() ToS { return ToS(d<<2 | 2) }

// Priority is an 802.1p or PFC priority, from 0 to 7.
type Priority uint8

const (
	// PriorityCount is the number of priorities.
	PriorityCount = 8
	// NoPriority belongs to a class that no pause frame can name, and to a
	// counter that covers the whole port.
	NoPriority Priority = 255
)

func (p Priority) String() string {
	if p == NoPriority {
		return "none"
	}
	return strconv.Itoa(int(p))
}

// PrioritySet holds priority N in bit N, as PFC frames and DCB do.
type PrioritySet uint8

// Priorities returns the set of the given priorities.
func Priorities(priorities ...Priority) PrioritySet {
	var set PrioritySet
	for _, p := range priorities {
		set |= 1 << p
	}
	return set
}

// Has reports whether p is in the set.
func (s PrioritySet) Has(p Priority) bool { return s&(1<<p) != 0 }

// List returns the members in ascending order, never nil.
func (s PrioritySet) List() []Priority {
	list := make([]Priority, 0, bits.OnesCount8(uint8(s)))
	for p := range Priority(PriorityCount) {
		if s.Has(p) {
			list = append(list, p)
		}
	}
	return list
}

// String gives "3,4", or "none".
func (s PrioritySet) String() string {
	if s == 0 {
		return "none"
	}
	var members []string
	for _, p := range s.List() {
		members = append(members, p.String())
	}
	return strings.Join(members, ",")
}

// What a switch's size setting counts beyond the IP packet. Readers subtract it, and plans add it.
const (
	EOSL2Overhead = 18 // `l2 mtu` and `l2 mru`: the header and a VLAN tag
	JunosOverhead = 14 // an untagged interface's `mtu`, and `mru`
	OS10Overhead  = 32 // `mtu`
)
