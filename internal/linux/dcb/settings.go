// Package dcb reads a netdev's Data Center Bridging settings over netlink.
//
// Read returns the kernel's reply as it came, so that a snapshot can store it,
// and Decode turns a reply into values on any system. Nothing here changes a
// device: that is package dcbwrite. The layouts are those of linux/dcbnl.h.
package dcb

import (
	"slices"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
)

// Settings is what a driver reports. A nil part is one that the driver lacks,
// or whose query failed: the kernel does not say which.
type Settings struct {
	Netdev string  `json:"netdev"`
	PFC    *PFC    `json:"pfc,omitempty"`
	ETS    *ETS    `json:"ets,omitempty"`
	Buffer *Buffer `json:"buffer,omitempty"`
	// Apps is the APP table in the kernel's order. It is nil when the reply has
	// no table, and empty when the table is.
	Apps []App `json:"apps"`
	// Trust lists the trusted selectors, strongest first. It is nil for drivers
	// without a trust table, which include mlx5, bnxt_en and ice.
	Trust []Selector `json:"trust"`
	DCBX  *Mode      `json:"dcbx,omitempty"`
	// PeerPFC and PeerETS are what the link partner advertises. Few drivers
	// report them.
	PeerPFC *PFC `json:"peer_pfc,omitempty"`
	PeerETS *ETS `json:"peer_ets,omitempty"`
}

// PFC is struct ieee_pfc.
type PFC struct {
	Capacity     uint8              `json:"capacity"` // how many classes can be lossless at once
	Enabled      fabric.PrioritySet `json:"enabled"`
	MACsecBypass uint8              `json:"macsec_bypass"`
	_            uint8
	// Delay is the link's round trip in bits. On mlx5 it is the cable length in metres.
	Delay uint16 `json:"delay"`
	_     uint16
	// Sent and Received count pause frames by priority. mlx5 fills them from a
	// cache that this query does not refresh.
	Sent     [fabric.PriorityCount]uint64 `json:"-"`
	Received [fabric.PriorityCount]uint64 `json:"-"`
}

// ClassCount is the number of traffic classes, and of buffers.
const ClassCount = 8

// ETS is struct ieee_ets. Shares are percentages.
type ETS struct {
	Willing      uint8                       `json:"willing"`
	Capacity     uint8                       `json:"capacity"` // how many classes the device has
	CreditShaper uint8                       `json:"credit_shaper"`
	TxShare      [ClassCount]uint8           `json:"tx_share"`
	RxShare      [ClassCount]uint8           `json:"rx_share"`
	Algorithm    [ClassCount]Algorithm       `json:"algorithm"`
	ClassOf      [fabric.PriorityCount]uint8 `json:"class_of"`

	RecommendedShare     [ClassCount]uint8           `json:"recommended_share"`
	RecommendedAlgorithm [ClassCount]Algorithm       `json:"recommended_algorithm"`
	RecommendedClassOf   [fabric.PriorityCount]uint8 `json:"recommended_class_of"`
}

// Algorithm is a traffic class's transmission selection algorithm.
type Algorithm uint8

// The algorithms.
const (
	Strict       Algorithm = 0
	CreditShaper Algorithm = 1
	Weighted     Algorithm = 2
	Vendor       Algorithm = 255
)

// Buffer is struct dcbnl_buffer. Sizes are in bytes.
type Buffer struct {
	BufferOf [fabric.PriorityCount]uint8 `json:"buffer_of"`
	Size     [ClassCount]uint32          `json:"size"`
	Total    uint32                      `json:"total"`
}

// App is struct dcb_app: one entry of the APP table.
type App struct {
	Selector Selector        `json:"selector"`
	Priority fabric.Priority `json:"priority"` // the kernel does not check that it is below 8
	Protocol uint16          `json:"protocol"` // an EtherType, port, DSCP or PCP, as Selector says
}

// Selector says which field of a packet an App matches.
type Selector uint8

// The selectors.
const (
	ByEtherType    Selector = 1
	ByStreamPort   Selector = 2
	ByDatagramPort Selector = 3
	ByAnyPort      Selector = 4
	ByDSCP         Selector = 5
	ByPCP          Selector = 255
)

// Priorities returns every priority that the APP table gives to a protocol. The
// kernel allows several, and then the driver decides which one holds.
func (s Settings) Priorities(selector Selector, protocol uint16) fabric.PrioritySet {
	var set fabric.PrioritySet
	for _, app := range s.Apps {
		if app.Selector == selector && app.Protocol == protocol {
			set |= fabric.Priorities(app.Priority)
		}
	}
	return set
}

// HasDSCP reports whether the APP table has a DSCP entry. On mlx5 and ice that
// is what makes a port trust DSCP.
func (s Settings) HasDSCP() bool {
	return slices.ContainsFunc(s.Apps, func(app App) bool { return app.Selector == ByDSCP })
}

// Mode is the DCBX mode: flags that say who negotiates DCB, and by which standard.
type Mode uint8

// The DCBX flags. mlx5 shows firmware control by clearing DCBXHost, and never
// sets DCBXManaged.
const (
	DCBXHost Mode = 1 << iota
	DCBXManaged
	DCBXCEE
	DCBXIEEE
	DCBXStatic
)

// Owner says whether the host or the adapter decides the settings.
func (m Mode) Owner() fabric.DCBXOwner {
	if m&DCBXHost != 0 && m&DCBXManaged == 0 {
		return fabric.DCBXHost
	}
	return fabric.DCBXFirmware
}

// String gives the words of `dcb dcbx show`, such as "host ieee".
func (m Mode) String() string {
	var words []string
	for bit, word := range []string{"host", "lld-managed", "cee", "ieee", "static"} {
		if m&(1<<bit) != 0 {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
