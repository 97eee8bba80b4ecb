// Package stored holds the parts of an agent's report that need no rules, so
// that a collector can read them too. Package nodereport has the whole.
package stored

import (
	"strings"
	"time"
)

// Package nodereport describes these.
const (
	Version     = 1
	MaxSize     = 64 << 10
	LeasePrefix = "rocevet-agent-"
	MaxValidity = time.Hour
)

// Clip shortens a text to what a report keeps of it.
func Clip(text string) string {
	const most = 300 // bytes
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
