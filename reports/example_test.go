package reports_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/rocevet/rocevet/collectors"
	"github.com/rocevet/rocevet/profiles"
	"github.com/rocevet/rocevet/reports"
	"github.com/rocevet/rocevet/rules"
)

// An audit from end to end: collect, judge, report.
func Example() {
	model, err := collectors.Read([]string{"../testdata/constructed"}, collectors.Options{})
	if err != nil {
		log.Fatal(err)
	}
	profile, err := profiles.Parse("site.yaml", []byte("version: 1\nroce: {dscp: 40}"))
	if err != nil {
		log.Fatal(err)
	}
	result := rules.Judge(model, profile, rules.Options{})
	for _, finding := range result.Findings {
		if finding.Rule == "qos/dscp-map" {
			fmt.Printf("%s %s: %s\n", finding.Device, finding.Port, finding.Found)
		}
	}

	var text strings.Builder
	if err := (reports.Report{Result: result, Model: model, Profile: profile}).Write(&text, reports.Text); err != nil {
		log.Fatal(err)
	}
	verdict, _, _ := strings.Cut(text.String(), ":")
	fmt.Println(verdict)
	// Output:
	// leaf1 Ethernet0: DSCP 40 in priority 0
	// node1 ens1f0np0: DSCP 40 in priority 5
	// NOT READY
}
