package probe_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rocevet/rocevet/internal/wire/pathprobe"
	"github.com/rocevet/rocevet/probe"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/rules"
)

// startResponder stands in for `rocevet probe serve` on another host.
func startResponder(ctx context.Context) string {
	responder, err := pathprobe.Listen(pathprobe.ServeOptions{Listen: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = responder.Serve(ctx) }()
	return responder.Addr().String()
}

func ExamplePaths() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	profile, err := profiles.Load("lossless")
	if err != nil {
		panic(err)
	}
	measured, err := probe.Paths(ctx, []string{startResponder(ctx)}, profile, probe.PathOptions{Flows: 8})
	if err != nil {
		panic(err)
	}
	for _, finding := range rules.Judge(measured, profile, rules.Options{All: true}).Findings {
		fmt.Println(finding.Rule, finding.Status)
	}
	// Output:
	// path/reach pass
	// path/mtu pass
	// path/dscp pass
	// path/ecn pass
	// path/loss pass
}
