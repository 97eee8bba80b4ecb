// Package collectors reads a fabric from the live host and from files:
// transcripts, snapshots, switch configurations and the like. What it returns
// is for package rules to judge.
package collectors

import (
	"context"
	"io"
	"io/fs"

	"github.com/rocevet/rocevet/internal/collect"
	"github.com/rocevet/rocevet/internal/collect/host"
	"github.com/rocevet/rocevet/internal/collect/input"
	"github.com/rocevet/rocevet/internal/fabric"
)

// Options adjusts Read.
type Options struct {
	// Stdin is what the input "-" stands for.
	Stdin io.Reader
	// Hypervisor names the snapshot of the machine that gave the hosts their
	// virtual functions. It supplies their QoS, and is not judged itself.
	Hypervisor string
	// Used, if set, is told the first line of each command's output that a
	// reader takes, or line 0 for a file that is not taken as text.
	Used func(file string, line int)
}

// Read returns the fabric that the inputs describe. An input is a file, a
// folder, a tar or zip archive or "-", and its kind is told from its content. Read
// fails if an input that is named cannot be used; a file inside a folder or
// archive is then noted, and keeps the verdict from ready if it is evidence.
func Read(inputs []string, options Options) (*fabric.Fabric, error) {
	return options.read(context.Background(), collect.Stored(inputs, options.Stdin)...)
}

// ReadFS is Read for every file of a file system.
func ReadFS(files fs.FS) (*fabric.Fabric, error) {
	return Options{}.read(context.Background(), input.FileSystem(files))
}

func (o Options) read(ctx context.Context, sources ...input.Source) (model *fabric.Fabric, err error) {
	options := collect.Options{Used: o.Used}
	if o.Hypervisor != "" {
		if options.Hypervisor, err = host.LoadHypervisor(o.Hypervisor); err != nil {
			return nil, err
		}
	}
	return collect.Read(ctx, options, sources...)
}
