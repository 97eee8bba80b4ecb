// Package probe gathers evidence from the wire: it analyses captures, and
// probes the paths to other hosts. It yields measurements, for package rules
// to judge.
package probe
