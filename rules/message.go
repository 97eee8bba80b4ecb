package rules

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rocevet/rocevet/internal/fabric"
)

// withoutNames keeps the names of ports out of the message of an unknown, so that
// one cause groups across them. Such a message quotes paths and the errors of the
// kernel and of tools, which name what they please. The whole text stays as what was found.
func (o outcome) withoutNames(ports ...*fabric.Port) outcome {
	if o.status != Unknown {
		return o
	}
	whole := o.message
	for _, p := range ports {
		placeholder := "PORT"
		if p.NIC != nil {
			placeholder = "NETDEV"
			o.message = replaceName(replaceName(o.message, p.NIC.BusAddress.Value(), "ADDRESS"), p.NIC.QoSFrom, placeholder)
		}
		if p.RDMA != nil {
			o.message = replaceName(o.message, p.RDMA.Device, "DEVICE")
			for _, upper := range slices.Backward(p.RDMA.Uppers) {
				o.message = replaceName(o.message, upper.Name, placeholder)
			}
		}
		o.message = replaceName(replaceName(o.message, p.Name, placeholder), p.Aggregate, placeholder)
	}
	if o.message != whole && o.found == "unknown" {
		o.found = whole
	}
	return o
}

// replaceName replaces a name where it is not part of a longer one. A name of only
// letters or only digits stays, since it may as well be a word or a number of the sentence.
func replaceName(text, name, placeholder string) string {
	if !strings.Contains(text, name) || !strings.ContainsFunc(name, unicode.IsDigit) || strings.Trim(name, "0123456789") == "" {
		return text
	}
	inName := func(c byte) bool { return c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) }
	parts := strings.Split(text, name)
	out := parts[0]
	for _, after := range parts[1:] {
		if (out != "" && inName(out[len(out)-1])) || (after != "" && inName(after[0])) {
			out += name + after
		} else {
			out += placeholder + after
		}
	}
	return out
}
