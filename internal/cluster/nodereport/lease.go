package nodereport

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rocevet/rocevet/internal/cluster/nodereport/stored"
)

const (
	// LeasePrefix and a node's name make the name of its Lease. That name alone
	// says whose report it is, because admission can check it against a token.
	LeasePrefix = stored.LeasePrefix
	// Annotation is the key under which a Lease holds the report.
	Annotation = "rocevet.io/report"
	// MaxValidity is the longest that a report stands without renewal.
	MaxValidity = stored.MaxValidity
)

// Term is the timing of a report, by its agent's clock. The gate uses only the
// difference of the two times, so the clocks need not agree.
type Term struct {
	// Since is when the run of this verdict began, and Renewed is its latest.
	Since, Renewed time.Time
	Validity       time.Duration
}

// Lease returns the object that carries the report.
func (r Report) Lease(term Term) (*coordinationv1.Lease, error) {
	text, err := r.Encode()
	if err != nil {
		return nil, err
	}
	labels := map[string]string{"app.kubernetes.io/name": "rocevet", "app.kubernetes.io/component": "agent"}
	if len(r.ProbeAddresses) > 0 {
		for _, selector := range PeerSelectors(r.Node) {
			key, value, _ := strings.Cut(selector, "=")
			labels[key] = value
		}
	}
	return &coordinationv1.Lease{
		TypeMeta: metav1.TypeMeta{APIVersion: coordinationv1.SchemeGroupVersion.String(), Kind: "Lease"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        LeasePrefix + r.Node,
			Labels:      labels,
			Annotations: map[string]string{Annotation: text},
		},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity:       &r.Node,
			LeaseDurationSeconds: new(int32((term.Validity + time.Second - 1) / time.Second)),
			AcquireTime:          &metav1.MicroTime{Time: term.Since},
			RenewTime:            &metav1.MicroTime{Time: term.Renewed},
		},
	}, nil
}

// PeerSelectors returns the label selectors of the groups that a node's Lease
// is in while it answers probes: one of 256, one of 16, and all.
func PeerSelectors(node string) []string {
	hash := sha256.Sum256([]byte(node))[0]
	return []string{
		fmt.Sprintf("rocevet.io/probe-group-256=%d", hash),
		fmt.Sprintf("rocevet.io/probe-group-16=%d", hash%16),
		"rocevet.io/probe-group-1=0",
	}
}

// NodeOf returns the node that a Lease of that name speaks for, if any.
func NodeOf(lease string) (string, bool) { return strings.CutPrefix(lease, LeasePrefix) }

// TermOf reads a Lease's timing.
func TermOf(lease *coordinationv1.Lease) (Term, error) {
	spec := lease.Spec
	if spec.AcquireTime == nil || spec.RenewTime == nil || spec.LeaseDurationSeconds == nil {
		return Term{}, errors.New("the Lease lacks acquireTime, renewTime or leaseDurationSeconds")
	}
	validity := min(time.Duration(*spec.LeaseDurationSeconds)*time.Second, MaxValidity)
	return Term{spec.AcquireTime.Time, spec.RenewTime.Time, validity}, nil
}

// FromLease reads the report of the node that the Lease is named after.
func FromLease(lease *coordinationv1.Lease) (Report, error) {
	text, ok := lease.Annotations[Annotation]
	if !ok {
		return Report{}, errors.New("the Lease has no annotation " + Annotation)
	}
	report, err := Decode(text)
	if err == nil && LeasePrefix+report.Node != lease.Name {
		return Report{}, fmt.Errorf("the Lease holds the report of another node, %.80q", report.Node)
	}
	return report, err
}
