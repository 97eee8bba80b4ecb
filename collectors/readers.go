package collectors

import (
	"github.com/rocevet/rocevet/collectors/internal/cliconfig"
	"github.com/rocevet/rocevet/collectors/internal/cumulus"
	"github.com/rocevet/rocevet/collectors/internal/drbd"
	"github.com/rocevet/rocevet/collectors/internal/eos"
	"github.com/rocevet/rocevet/collectors/internal/junos"
	"github.com/rocevet/rocevet/collectors/internal/longhorn"
	"github.com/rocevet/rocevet/collectors/internal/nxos"
	"github.com/rocevet/rocevet/collectors/internal/os10"
	"github.com/rocevet/rocevet/collectors/internal/sonic"
	"github.com/rocevet/rocevet/collectors/internal/soniccli"
	"github.com/rocevet/rocevet/internal/capture"
	"github.com/rocevet/rocevet/internal/host"
	"github.com/rocevet/rocevet/internal/input"
	"github.com/rocevet/rocevet/internal/pathprobe"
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
