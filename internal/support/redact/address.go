package redact

import (
	"bytes"
	"crypto/sha256"
	"net/netip"
	"slices"
)

// hash is a keyed function of some bytes, for one purpose.
func (r *Renamer) hash(purpose byte, data []byte) [32]byte {
	in := append([]byte{purpose}, data...)
	sum, known := r.hashes[string(in)]
	if !known {
		sum = sha256.Sum256(append(r.key[:], in...))
		r.hashes[string(in)] = sum
	}
	return sum
}

// scramble flips each bit from one offset to another by a function of the
// bits before it. Two addresses then share a prefix just as long as they did.
func (r *Renamer) scramble(address []byte, from, to int) {
	original := bytes.Clone(address)
	for i := from; i < to; i++ {
		flips := r.hash('p', original[:i])
		for bit := range 8 {
			node := 1<<bit | int(original[i])>>(8-bit) // in the binary tree of this byte's prefixes
			address[i] ^= flips[node/8] >> (node % 8) & 1 << (7 - bit)
		}
	}
}

// ipv4 renames an address in place. The last byte stays, and with it the two ends of a /30 or /31.
func (r *Renamer) ipv4(address []byte) {
	const loopback, linkLocal, multicast = 127, 169, 224
	first := int(address[0])
	if first == 0 || first == loopback || first >= multicast || (first == linkLocal && address[1] == 254) {
		return
	}
	r.scramble(address, 1, 3)
	// The first byte moves on by at least one place among those that have no special meaning.
	step := 1 + int(r.hash('4', nil)[0])%200
	for ; step > 0 && first != linkLocal; step-- {
		if first = first%(multicast-1) + 1; first == loopback || first == linkLocal {
			first++
		}
	}
	address[0] = byte(first)
}

// ipv6 renames an address or a GID in place, in step with the IPv4 or MAC address that it holds.
func (r *Renamer) ipv6(address []byte) {
	switch ip := netip.AddrFrom16([16]byte(address)); {
	case ip.Is4In6():
		r.ipv4(address[12:])
		return
	case address[0] == 0 || ip.IsMulticast():
		return
	case !ip.IsLinkLocalUnicast():
		r.scramble(address, 1, 8)
	}
	if id := address[8:]; holdsMAC(id) {
		r.guid(id)
	} else if slices.ContainsFunc(id[:6], func(b byte) bool { return b != 0 }) {
		r.scramble(id, 0, 7)
	}
}

func holdsMAC(id []byte) bool { return id[3] == 0xff && id[4] == 0xfe }

// mac renames an address in place. It keeps the two flag bits, since a GUID holds its port's address with one of them inverted.
func (r *Renamer) mac(address []byte) {
	const group, flags = 1, 3
	if address[0]&group != 0 || !slices.ContainsFunc(address, func(b byte) bool { return b != 0 }) {
		return
	}
	kept := address[0] & flags
	address[0] &^= flags
	sum := r.hash('m', address)
	copy(address, sum[:])
	address[0] = address[0]&^flags | kept
}

// guid renames eight bytes in place, whose first and last three are a MAC address.
func (r *Renamer) guid(id []byte) {
	address := slices.Concat(id[:3], id[5:])
	r.mac(address)
	copy(id, address[:3])
	copy(id[5:], address[3:])
}
