package rules

import (
	"slices"

	"github.com/rocevet/rocevet/internal/fabric"
)

// describeRoute gives each hop its gravest finding, which is the first.
func (a *audit) describeRoute() []Hop {
	var hops []Hop
	for _, hop := range a.model.Route {
		isEnd := func(device, port string) bool {
			return slices.ContainsFunc([]fabric.Endpoint{hop.A, hop.B},
				func(e fabric.Endpoint) bool { return e.Device.Name == device && e.Port.Name == port })
		}
		described := Hop{Number: hop.Number, From: hop.A.String(), To: hop.B.String(), Status: Pass}
		var gravest *Finding
		for i := range a.result.Findings {
			finding := &a.result.Findings[i]
			if verdictOf(finding) == Ready || !isEnd(finding.Device, finding.Port) {
				continue
			}
			if gravest == nil || (gravest.PeerDevice == "" && finding.PeerDevice != "" && finding.Status == gravest.Status) {
				gravest = finding
			}
		}
		if gravest != nil {
			described.Status, described.Rule, described.Message = gravest.Status, gravest.Rule, gravest.Message
		}
		hops = append(hops, described)
	}
	return hops
}
