package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rocevet/rocevet/internal/wire/capture/traffic"
)

// writeCaptures generates the files that the scripts in testdata/pcap read.
func writeCaptures(env *testscript.Env) error {
	var errs []error
	save := func(name string, content []byte) {
		errs = append(errs, os.WriteFile(filepath.Join(env.WorkDir, name), content, 0o600))
	}
	generate := func(name string, scenario traffic.Scenario) []byte {
		var file bytes.Buffer
		_, err := traffic.Write(&file, scenario)
		errs = append(errs, err)
		save(name, file.Bytes())
		return file.Bytes()
	}
	clean := generate("clean.pcap", traffic.Scenario{Packets: 100, Handshake: true})
	generate("dscp40.pcap", traffic.Scenario{Packets: 100, Handshake: true, DSCP: 40})
	generate("paused.pcap", traffic.Scenario{Pause: 0.05})
	lossy := generate("lossy.pcap", traffic.Scenario{Connections: 2, Loss: 0.05})

	const fileHeader, firstRecord = 24, 16 + 322
	save("header.pcap", clean[:fileHeader])
	save("cut.pcap", clean[:len(clean)-10])
	corrupt := bytes.Clone(clean)
	copy(corrupt[fileHeader+firstRecord+8:], "\xff\xff\xff\xff")
	save("corrupt.pcap", corrupt)

	var gzipped, zstded bytes.Buffer
	zstdWriter, err := zstd.NewWriter(&zstded)
	if err != nil {
		return err
	}
	for _, w := range []io.WriteCloser{gzip.NewWriter(&gzipped), zstdWriter} {
		_, err := w.Write(lossy)
		errs = append(errs, err, w.Close())
	}
	save("lossy.pcap.gz", gzipped.Bytes())
	save("lossy.pcap.zst", zstded.Bytes())
	save("cut.pcap.gz", gzipped.Bytes()[:gzipped.Len()/2])
	return errors.Join(errs...)
}

func TestPcapScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/pcap", Setup: writeCaptures,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		UpdateScripts: os.Getenv("UPDATE_GOLDEN") != "",
	})
}
