package rules

import (
	"fmt"
	"time"

	"github.com/rocevet/rocevet/internal/fabric"
	"github.com/rocevet/rocevet/internal/render/quote"
)

// failoverPatience is how long a failover may take before it counts as stuck.
const failoverPatience = 2 * time.Minute

var longhornShareRules = []Rule{{
	ID: "longhorn/share-lease", Class: ClassStorage,
	Summary:    "An RWX share's Lease is stale, or stuck in failover; or a failover is under way (a warning).",
	Needs:      clusterSource + "all the Leases in Longhorn's namespace",
	Why:        "The share's clients hang until its NFS server runs again.",
	FirstCheck: "Look at the share-manager pod. Renewals cross the API server, so a pause storm of a few seconds can start a failover.",
	Fix:        "Delete the Lease. Longhorn creates it again.",
}}

// ageOf returns how long the Lease had gone without renewal when it was read.
func (l *longhornAudit) ageOf(share fabric.ShareLease) fabric.Fact[time.Duration] {
	// A date from well before the renewal is not when the Lease was read.
	if seen, dated := share.Seen.Get(); dated && share.Renewed.Sub(seen) <= 2*share.Duration {
		return fabric.Known(max(seen.Sub(share.Renewed), 0), share.Seen.Source())
	}
	if age := l.options.Now.Sub(share.Renewed); age.Abs() <= share.Duration {
		return fabric.Known(max(age, 0), fabric.Source{})
	}
	return fabric.Unknown[time.Duration](fabric.Gap{
		Detail: "the input does not show when it was saved", Remedy: "use --kubeconfig, or save all the namespace's Leases with one command",
	})
}

func (l *longhornAudit) shareLease(share fabric.ShareLease) outcome {
	age := l.ageOf(share)
	renewed := !share.Renewed.IsZero()
	var o outcome
	switch enabled, known := l.FastFailover.Get(); {
	case known && !enabled:
		return skip("fast failover is off").from(l.FastFailover.Source())
	case share.Holder == "":
		return skip("no server holds the Lease")
	case share.Acquired.IsZero() && renewed && age.Value() > failoverPatience:
		o = fail("the share is stuck in failover")
	case share.Acquired.IsZero():
		o = warn("the share is failing over").fixedBy("# only if this lasts more than two minutes:")
	case !renewed || share.Duration <= 0:
		return unknown("the Lease's age", fabric.Gap{Detail: "it has no renewTime or duration", Remedy: "read it again in a few seconds"}).
			from(share.Source)
	case !age.Known():
		return unknown("the Lease's age", age.Gap()).from(share.Source).needed()
	case age.Value() > share.Duration:
		o = fail("the share's Lease is stale")
	default:
		o = pass("the share's Lease is fresh")
	}
	found := "held by " + share.Holder
	if renewed && age.Known() {
		found += fmt.Sprintf(", renewed %v before it was read", age.Value().Round(time.Second))
	}
	if o.fix != "" {
		o.fix += "\n"
	}
	o.fix += fmt.Sprintf("kubectl -n %s delete lease %s", quote.Shell(share.Namespace), quote.Shell(share.Volume))
	return o.want("acquired, and renewed within %v", share.Duration).got("%s", found).from(share.Source, age.Source())
}
