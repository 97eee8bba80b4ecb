//go:build lab

package labtest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rocevet/rocevet/internal/cluster/kube"
	"github.com/rocevet/rocevet/internal/cluster/nodereport"
	"github.com/rocevet/rocevet/internal/testkit/kubelab"
)

// applyLease writes one report for a node, which claims a long run. Given a
// text, the Lease holds that in the report's place.
func (s *site) applyLease(client *kube.Client, node string, report nodereport.Report, text ...string) error {
	report.Version, report.Node = nodereport.Version, node
	lease, err := report.Lease(nodereport.Term{Since: time.Now().Add(-time.Hour), Renewed: time.Now(), Validity: 3 * time.Second})
	if err != nil {
		return err
	}
	if len(text) > 0 {
		lease.Annotations[nodereport.Annotation] = text[0]
	}
	_, err = client.Leases(s.name).Patch(s.tb.Context(), lease.Name, kube.Patch{Type: types.ApplyPatchType, Body: lease, Manager: "test"})
	return err
}

// awaitRefusal polls, because a policy takes a moment to come into force.
func (s *site) awaitRefusal(phrase string, try func() error) {
	s.tb.Helper()
	s.awaitText(func() string { return fmt.Sprint(try()) }, phrase)
}

func rights(t *testing.T, l lab) {
	s := l.install(t, "rights")
	own, other := s.addNode("own", ""), s.addNode("other", "")
	agent := kubelab.Connect(t, s.AccountKubeconfig(t, s.name, "rocevet-agent", own))
	unbound := kubelab.Connect(t, s.AccountKubeconfig(t, s.name, "rocevet-agent", ""))
	controller := kubelab.Connect(t, s.AccountKubeconfig(t, s.name, "rocevet-gate", ""))
	const confined = "only the Lease of the node that its pod runs on"
	s.eventually(func() error { return s.applyLease(agent, own, passing) })
	s.awaitRefusal(confined, func() error { return s.applyLease(agent, other, passing) })
	s.awaitRefusal(confined, func() error { return s.applyLease(unbound, own, passing) })
	s.awaitRefusal(confined, func() error { return s.applyLease(agent, "not-yet-there", passing) })

	leases := "/apis/coordination.k8s.io/v1/namespaces/rights/leases/"
	for _, c := range []struct {
		client     *kube.Client
		verb, path string
	}{
		{agent, http.MethodGet, "/api/v1/nodes/" + own},
		{agent, http.MethodPatch, "/api/v1/nodes/" + own},
		{agent, http.MethodPatch, "/api/v1/nodes/" + own + "/status"},
		{agent, http.MethodDelete, leases + nodereport.LeasePrefix + other},
		{controller, http.MethodPost, "/api/v1/nodes"},
		{controller, http.MethodDelete, "/api/v1/nodes/" + own},
		{controller, http.MethodPut, leases + nodereport.LeasePrefix + own},
		{controller, http.MethodPost, "/api/v1/namespaces/rights/pods/any/eviction"},
		{controller, http.MethodGet, "/api/v1/namespaces/rights/secrets"},
	} {
		if _, err := c.client.JSON(c.verb, c.path).DoRaw(t.Context()); !apierrors.IsForbidden(err) {
			t.Errorf("%s %s gave %v", c.verb, c.path, err)
		}
	}
}

func promotionPolicy(t *testing.T, l lab) {
	s := l.install(t, "policy", "admission.promotionByOthers=deny")
	r := s.addReporter("a", "", incomplete)
	try := func(args ...string) func() error {
		return func() error {
			_, err := s.TryKubectl(t, "", append(args, "--dry-run=server")...)
			return err
		}
	}
	s.awaitRefusal("only the rocevet gate", try("label", "node", r.node, label+"=rdma"))
	s.awaitRefusal("only the rocevet gate", try("patch", "node", r.node, "--subresource=status", `-p={"metadata":{"labels":{"`+label+`":"rdma"}}}`))
	pin := []string{"annotate", "node", r.node, "rocevet.io/override=rdma"}
	s.awaitRefusal("overriding the rocevet gate", try(append(pin, "--as=system:node:"+r.node, "--as-group=system:nodes")...))
	s.must(try(pin...)())

	// A gate that the policy does not know says why it cannot promote.
	stranger := s.startGate("--kubeconfig=" + s.Kubeconfig)
	r.say(passing)
	s.awaitText(stranger.Log, "only the rocevet gate")
	s.await(r.node, "tcp True")
	stranger.Stop()

	s.startGate()
	s.await(r.node, "rdma True")
	s.kubectl("label", "node", r.node, "rack=7")
	s.kubectl("label", "node", r.node, label+"=tcp", "--overwrite")

	_, err := s.Helm(t, "template", chart, "--set=admission.promotionByOthers=deny")
	if err == nil || !strings.Contains(err.Error(), "needs gate.enforce") {
		t.Errorf("a policy with no gate to promote gave %v", err)
	}
}
