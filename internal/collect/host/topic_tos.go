package host

import (
	"strings"

	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// CMFolder holds RDMA-CM's defaults for a device. It exists only once somebody has made it.
const CMFolder = "/sys/kernel/config/rdma_cm/{device}"

// tosTopic is what connections get when they ask for nothing.
var tosTopic = topic{
	files: []KernelFile{
		{Scope: OnPort, Path: "tc/{port}/traffic_class", RoCEOnly: true, read: readForcedToS},
		{
			Scope: OnPort, Path: CMFolder + "/ports/{port}/default_roce_tos", Kind: Text, RoCEOnly: true,
			read: func(f *file) { store(f, &f.port.defaultToS, parseToS) },
		},
		{
			Scope: OnPort, Path: CMFolder + "/ports/{port}/default_roce_mode", Kind: Text, RoCEOnly: true,
			read: func(f *file) { store(f, &f.port.defaultV2, isVersion2) },
		},
	},
	formats: []*format{
		{
			name: "cma_roce_tos", needsSubject: true, aboutDevice: true, namedByFile: true,
			command: command{programs: []input.Program{{Name: "cma_roce_tos"}}, subjectAfter: []string{"-d"}},
			content: content{markers: []string{"cma_roce_tos:"}},
			parse:   func(o *output) { setLast(o, &o.rdmaPort(o.Line).defaultToS, parseToS) },
		},
		{
			name: "cma_roce_mode", needsSubject: true, aboutDevice: true, namedByFile: true,
			command: command{programs: []input.Program{{Name: "cma_roce_mode"}}, subjectAfter: []string{"-d"}},
			parse:   func(o *output) { setLast(o, &o.rdmaPort(o.Line).defaultV2, isVersion2) },
		},
	},
}

var (
	noForcedToS = notSupplied("a forced traffic class", "cat /sys/class/infiniband/DEVICE/tc/1/traffic_class")
	noToS       = &fabric.Gap{
		Detail: "the RDMA-CM default ToS was not read",
		Remedy: "run as root with --read-tos, or add the output of `cma_roce_tos -d DEVICE`",
	}
	noMode = &fabric.Gap{
		Detail: "the RDMA-CM default RoCE version was not read",
		Remedy: "run as root with --read-tos, or add the output of `cma_roce_mode -d DEVICE`",
	}
)

func readForcedToS(f *file) {
	for line := range strings.Lines(f.text) {
		if value, global := strings.CutPrefix(strings.TrimSpace(line), "Global tclass="); global {
			storeIfValid(f, &f.port.forcedToS, func(string) (fabric.ToS, bool) { return parseToS(value) })
		}
	}
}
