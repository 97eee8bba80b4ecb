// Package demo holds a small constructed fabric with planted faults.
package demo

import (
	"embed"
	"io/fs"
)

// Notice labels whatever is made from the fabric.
const Notice = "This fabric is constructed, and its faults are planted. Nothing in it was measured on hardware."

// Faults lists what was planted.
const Faults = `  leaf1    marks from 1.2 MB and pauses at 0.5 MB: K is above XOFF, so node1 is paused and never marked
  leaf2    has 30 KB of headroom on a 300 m cable
  spine2   has one port at MTU 1500
  node4    trusts PCP, as after a reboot
  capture  loses packets, which go-back-N repeats`

//go:embed fabric
var embedded embed.FS

// Inputs returns the transcripts, switch configurations and capture.
func Inputs() fs.FS {
	inputs, _ := fs.Sub(embedded, "fabric") // a valid name cannot fail
	return inputs
}
