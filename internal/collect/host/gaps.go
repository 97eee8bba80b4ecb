package host

import (
	"strings"

	"github.com/rocevet/rocevet/internal/collect/lazyregexp"
	"github.com/rocevet/rocevet/internal/collect/memo"
	"github.com/rocevet/rocevet/internal/fabric"
)

func notSupplied(what, command string) *fabric.Gap {
	return &fabric.Gap{Detail: "the input does not show " + what, Remedy: "add the output of `" + command + "`"}
}

// failures are the endings of error messages, from tools and from the kernel.
var failures = []struct {
	phrase string
	reason fabric.Reason
}{
	{"not supported", fabric.Unsupported},
	{"no stats available", fabric.Unsupported},
	{"permission denied", fabric.Denied},
	{"not permitted", fabric.Denied},
	{"must be root", fabric.Denied},
	{"password is required", fabric.Denied},
	{"not found", fabric.Absent},
	{"no such", fabric.Absent},
	{"does not exist", fabric.Absent},
	{"not implemented", fabric.Absent},
	{"invalid argument", fabric.Absent},
	{"input/output error", fabric.Absent},
	{"no data available", fabric.Absent},
	{"failed to", fabric.Absent},
	{"unable to", fabric.Absent},
	{"cannot ", fabric.Absent},
	{"error: ", fabric.Absent},
	{"usage:", fabric.Absent},
}

// reasonOfFailure reports whether a text holds an error message, and of what kind.
func reasonOfFailure(text string) (reason fabric.Reason, failed bool) {
	lower := strings.ToLower(text)
	for _, f := range failures {
		if strings.Contains(lower, f.phrase) {
			return f.reason, true
		}
	}
	return fabric.Absent, false
}

var holdsFailure = memo.OfText(func(text string) bool {
	_, failed := reasonOfFailure(text)
	return failed
})

// failure reports whether message is an error, and what it leaves unknown.
func failure(what, message string) (fabric.Gap, bool) {
	reason, failed := reasonOfFailure(message)
	gap := fabric.Gap{Reason: reason, Detail: what + ": " + excerpt(message)}
	switch reason {
	case fabric.Denied:
		gap.Remedy = "run as root"
	case fabric.Unsupported:
		gap.Remedy = "check this setting with the NIC vendor's tool"
	}
	return gap, failed
}

func notUnderstood(what, text string) fabric.Gap {
	return fabric.Gap{Reason: fabric.NotUnderstood, Detail: what + ": cannot understand \"" + excerpt(text) + "\""}
}

// nameLike matches what may be the name of a netdev or a device, or a PCI address, with a quote or slash before it.
var nameLike = lazyregexp.MustCompile(`["'/]?\w(?:[\w.:-]*\w)?`)

// withoutNames puts placeholders for the host's devices into a gap, which quotes paths and error messages.
// A finding repeats the gap, and the ports that share a cause must share its message. Notes keep the names.
func (h *host) withoutNames(gap fabric.Gap) fabric.Gap {
	if gap == *noCounters || gap == *noModule { // on every port, and without names
		return gap
	}
	gap.Detail = nameLike.ReplaceAllStringFunc(gap.Detail, func(text string) string {
		name := strings.TrimLeft(text, `"'/`)
		before := strings.TrimSuffix(text, name)
		switch {
		case before == "" && !strings.ContainsAny(name, "0123456789"): // a word, even if a netdev is called so
		case h.netdevs[name] != nil:
			return before + "NETDEV"
		case h.devices[name] != nil:
			return before + "DEVICE"
		case isPCIAddress(name):
			return before + "ADDRESS"
		}
		return text
	})
	return gap
}

// excerpt shortens a piece of input for a message.
func excerpt(text string) string {
	const limit = 100
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "..."
	}
	return text
}
