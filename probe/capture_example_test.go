package probe_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/rocevet/rocevet/internal/wire/capture/traffic"
	"github.com/rocevet/rocevet/probe"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

func ExampleCapture() {
	var file bytes.Buffer // stands for a capture of a lossy connection
	if _, err := traffic.Write(&file, traffic.Scenario{Loss: 0.1}); err != nil {
		log.Fatal(err)
	}
	model, err := probe.Capture([]string{"-"}, probe.CaptureOptions{SpeedGbps: 100, Stdin: &file})
	if err != nil {
		log.Fatal(err)
	}
	profile, err := profiles.Load("lossless")
	if err != nil {
		log.Fatal(err)
	}
	result := rules.Judge(model, profile, rules.Options{AnyMarking: true})
	fmt.Println(result.Verdict, result.Findings[0].Rule, result.Findings[0].Port)
	// Output: not-ready traffic/loss 198.18.0.2 qp 0x100 <> 198.18.0.1 qp 0x80100
}
