package probe

import (
	"io"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/wire/capture"
)

// CaptureOptions adjusts Capture.
type CaptureOptions struct {
	// SpeedGbps is the link's rate, which turns pause frames into time. It may be zero.
	SpeedGbps float64
	// Stdin is what the file "-" stands for.
	Stdin io.Reader
}

// Capture analyses the files of one packet capture: pcap or pcapng, plain or
// compressed. What it returns is for package rules to judge. A file that is
// damaged after its header is a result, not an error.
func Capture(files []string, options CaptureOptions) (*fabric.Fabric, error) {
	source, err := capture.Open(files, options.Stdin)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	result, err := source.Analyze(capture.Options{Speed: fabric.Speed(max(options.SpeedGbps, 0) * float64(fabric.Gbps))})
	if err != nil {
		return nil, err
	}
	return &fabric.Fabric{Captures: []*fabric.Capture{result}}, nil
}
