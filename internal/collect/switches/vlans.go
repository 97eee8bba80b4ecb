package switches

import (
	"strconv"
	"strings"
)

// MaxVLAN is the highest VLAN ID.
const MaxVLAN = 4094

// VLANs is a set of VLAN IDs.
type VLANs [MaxVLAN/64 + 1]uint64

// Has reports whether the set holds an ID.
func (v *VLANs) Has(id int) bool { return id > 0 && id <= MaxVLAN && v[id/64]>>(id%64)&1 == 1 }

// Set adds or removes a list such as "10,20-29" or "all". It skips any other item.
func (v *VLANs) Set(list string, present bool) {
	for item := range strings.SplitSeq(strings.ReplaceAll(list, " ", ""), ",") {
		if item == "all" {
			item = "1-4094"
		}
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		last = min(last, MaxVLAN)
		for id := first; id > 0 && id <= last; id = id | 63 + 1 {
			bits := ^uint64(0) << (id % 64) & (^uint64(0) >> (63 - min(last, id|63)%64))
			if v[id/64] &^= bits; present {
				v[id/64] |= bits
			}
		}
	}
}
