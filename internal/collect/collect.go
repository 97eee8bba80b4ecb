// Package collect is the one way into the model:
//
//	source --> dated raw readings --> reader --> claims about a device --> one merge --> model
//
// Its folders hold the sources and the readers, and this package lists them.
package collect

import (
	"context"
	"io"

	"github.com/rocevet/rocevet/internal/collect/bundle"
	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/host/snapshot"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/silent"
	"github.com/rocevet/rocevet/internal/collect/storage/drbd"
	"github.com/rocevet/rocevet/internal/collect/storage/longhorn"
	"github.com/rocevet/rocevet/internal/collect/switches"
	"github.com/rocevet/rocevet/internal/collect/switches/comware"
	"github.com/rocevet/rocevet/internal/collect/switches/cumulus"
	"github.com/rocevet/rocevet/internal/collect/switches/eos"
	"github.com/rocevet/rocevet/internal/collect/switches/junos"
	"github.com/rocevet/rocevet/internal/collect/switches/nxos"
	"github.com/rocevet/rocevet/internal/collect/switches/onyx"
	"github.com/rocevet/rocevet/internal/collect/switches/os10"
	"github.com/rocevet/rocevet/internal/collect/switches/routeros"
	"github.com/rocevet/rocevet/internal/collect/switches/routetable"
	"github.com/rocevet/rocevet/internal/collect/switches/sonic"
	"github.com/rocevet/rocevet/internal/collect/switches/soniccli"
	"github.com/rocevet/rocevet/internal/collect/switches/vrp"
	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/topology"
	"github.com/rocevet/rocevet/internal/wire/capture"
	"github.com/rocevet/rocevet/internal/wire/pathprobe"
)

// Options adjusts Read.
type Options struct {
	// Hypervisor, which may be nil, supplies the QoS of the hosts' virtual functions.
	Hypervisor *snapshot.Snapshot
	// Used, Decoded and Assembling are as in input.Collector.
	Used       func(file string, line int)
	Decoded    func(file, text string)
	Assembling func()
}

// SwitchSystems are asked in this order.
func SwitchSystems() []switches.System {
	return []switches.System{
		eos.System().With(eos.Session),
		nxos.System().With(nxos.Session),
		junos.System().With(junos.Session),
		os10.System().With(os10.Session),
		soniccli.System().With(soniccli.Session),
		comware.System().With(comware.Session),
		vrp.System().With(vrp.Session),
		onyx.System().With(onyx.Session),
		routeros.System().With(routeros.Session),
		sonic.System().With(sonic.Session),
		cumulus.System().With(cumulus.Session),
	}
}

// readers puts switches before hosts, because a Linux switch has some of a
// host's commands, and cabling last, because it needs every device.
func readers(options Options) []input.Reader {
	return []input.Reader{
		drbd.NewReader(),
		longhorn.NewReader(),
		switches.NewReader(SwitchSystems()...),
		host.NewReader(options.Hypervisor),
		routetable.NewReader(),
		silent.NewReader(),
		capture.NewReader(),
		pathprobe.NewReader(),
		topology.NewCablingReader(),
	}
}

// Read returns the fabric that the sources describe.
func Read(ctx context.Context, options Options, sources ...input.Source) (*fabric.Fabric, error) {
	collector := input.Collector{Readers: readers(options), Used: options.Used, Decoded: options.Decoded, Assembling: options.Assembling}
	model, err := collector.Collect(ctx, sources...)
	if err != nil {
		return nil, err
	}
	model.Sort()
	drbd.Join(model)
	topology.Join(model)
	return model, nil
}

// Stored returns a source for each file, folder, archive or support bundle that a user named.
func Stored(names []string, stdin io.Reader) []input.Source {
	sources := make([]input.Source, len(names))
	for i, name := range names {
		sources[i] = func(ctx context.Context, yield func(input.File) error) error {
			return input.Stored(name, stdin)(ctx, bundle.Unwrap(yield, len(names) == 1))
		}
	}
	return sources
}
