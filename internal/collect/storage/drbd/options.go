package drbd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/spelling"
)

const (
	defaultMaxBuffers = 2048
	// largestBuffer is the limit of the newest releases; older ones stop at 10 MiB.
	largestBuffer = 128 << 20
)

var transports = []string{"tcp", "rdma", "lb-tcp", "rdma2"}

// options is the net options in force in a section.
type options struct {
	transport                 fabric.Fact[string]
	receiveBuffer, maxBuffers fabric.Fact[int64]
}

func defaultOptions() options {
	implied := func(option string) fabric.Source { return fabric.Source{What: option, Origin: fabric.Defaulted} }
	return options{
		fabric.Known("tcp", implied("transport")),
		fabric.Known[int64](0, implied("rcvbuf-size")), fabric.Known[int64](defaultMaxBuffers, implied("max-buffers")),
	}
}

func unknownOptions(gap fabric.Gap) options {
	return options{fabric.Unknown[string](gap), fabric.Unknown[int64](gap), fabric.Unknown[int64](gap)}
}

// inherit returns the options of a section that lies within one that has outer.
func (b *builder) inherit(outer options, section *statement) options {
	for _, net := range section.children("net") {
		for _, option := range net.body {
			name := strings.ReplaceAll(option.word(0), "_", "-")
			source := option.source
			source.What = name
			switch name {
			case "transport":
				outer.transport = b.transport(option, source)
			case "rcvbuf-size":
				outer.receiveBuffer = b.number(option, source, 0, largestBuffer)
			case "sndbuf-size":
				b.number(option, source, 0, largestBuffer)
			case "max-buffers":
				outer.maxBuffers = b.number(option, source, 32, 131072)
			}
		}
	}
	return outer
}

// value returns an option's one value. More words may be the next statement,
// and so a secret, after a forgotten semicolon.
func (b *builder) value(option *statement, source fabric.Source) (string, bool) {
	switch {
	case option.word(0) != source.What:
		b.mistake("an option's name is misspelt", source.What, option.word(0), source)
	case len(option.words) != 2 && option.word(2) != "_is_default":
		b.mistake("an option does not have one value", source.What+" VALUE;", fmt.Sprintf("%d values", len(option.words)-1), source)
	default:
		return option.word(1), true
	}
	return "", false
}

func refused(source fabric.Source) fabric.Gap {
	return fabric.Gap{Reason: fabric.NotUnderstood, Detail: source.What + " is not valid", Remedy: "correct the statement that drbd/config names"}
}

func (b *builder) transport(option *statement, source fabric.Source) fabric.Fact[string] {
	name, ok := b.value(option, source)
	switch {
	case !ok:
	case name == "":
		return fabric.Known("tcp", source)
	case slices.Contains(transports, name):
		return fabric.Known(strings.Clone(name), source)
	default:
		b.mistake("DRBD has no transport of that name", "tcp, rdma or lb-tcp", fmt.Sprintf("%.40q%s", name, spelling.Hint(name, transports)), source)
	}
	return fabric.Unknown[string](refused(source))
}

func (b *builder) number(option *statement, source fabric.Source, least, most int64) fabric.Fact[int64] {
	if text, ok := b.value(option, source); ok {
		if value, ok := scaled(text); ok && value >= least && value <= most {
			return fabric.Known(value, source)
		}
		b.mistake(source.What+" is out of range", fmt.Sprintf("%d to %d", least, most), fmt.Sprintf("%.40q", text), source)
	}
	return fabric.Unknown[int64](refused(source))
}

// scaled reads a number with an optional K, M or G, which are powers of 1024.
func scaled(text string) (int64, bool) {
	shift := 0
	if n := len(text); n > 1 {
		if at := strings.IndexByte("kKmMgG", text[n-1]); at >= 0 {
			text, shift = text[:n-1], 10*(at/2+1)
		}
	}
	value, err := strconv.ParseUint(text, 10, 32)
	return int64(value) << shift, err == nil
}
