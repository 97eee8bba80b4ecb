package rules

import (
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/profiles"
)

// waive applies the first waiver that covers a failure or an unknown. An
// expired one changes nothing, and is named.
func (a *audit) waive(finding *Finding) {
	if finding.Status != Fail && finding.Status != Unknown {
		return
	}
	for _, waiver := range a.profile.Waivers {
		if waiver.Rule != finding.Rule ||
			(!covers(waiver, finding.Device, finding.Port) && (finding.PeerDevice == "" || !covers(waiver, finding.PeerDevice, finding.PeerPort))) {
			continue
		}
		date := waiver.Expires.UTC().Format(time.DateOnly)
		if a.options.Now.After(waiver.Expires) {
			finding.Waiver = "expired on " + date + ": " + waiver.Reason
			continue
		}
		finding.Status, finding.Required = Waived, false
		finding.Waiver = "until " + date + ": " + waiver.Reason
		return
	}
}

func covers(waiver profiles.Waiver, device, port string) bool {
	return (waiver.Device == "" || waiver.Device.Match(device) || waiver.Device.Match(fabric.ShortName(device))) &&
		(waiver.Port == "" || waiver.Port.Match(port))
}
