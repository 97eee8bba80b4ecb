package collectors

import (
	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/collect/storage/drbd"
	"github.com/rocevet/rocevet/internal/collect/storage/longhorn"
	"github.com/rocevet/rocevet/internal/collect/switches/cliconfig"
	"github.com/rocevet/rocevet/internal/collect/switches/cumulus"
	"github.com/rocevet/rocevet/internal/collect/switches/eos"
	"github.com/rocevet/rocevet/internal/collect/switches/junos"
	"github.com/rocevet/rocevet/internal/collect/switches/nxos"
	"github.com/rocevet/rocevet/internal/collect/switches/os10"
	"github.com/rocevet/rocevet/internal/collect/switches/sonic"
	"github.com/rocevet/rocevet/internal/collect/switches/soniccli"
	"github.com/rocevet/rocevet/internal/wire/capture"
	"github.com/rocevet/rocevet/internal/wire/pathprobe"
)

// newReaders returns a reader for each family of formats. A block goes to the
// first that knows it.
func newReaders() []input.Reader {
	return []input.Reader{
		// Storage.
		&drbd.Reader{},
		&longhorn.Reader{},

		// Switches.
		cliconfig.NewReader(eos.System(), nxos.System(), junos.System(), os10.System(), soniccli.System()),
		sonic.NewReader(),
		cumulus.NewReader(),

		// Hosts.
		host.NewReader(),

		// Captures and probe results.
		&capture.Collector{},
		&pathprobe.Reader{},
	}
}
