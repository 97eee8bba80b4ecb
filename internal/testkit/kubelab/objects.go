//go:build lab

package kubelab

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rocevet/rocevet/internal/testkit/samples"
)

// TryKubectl runs kubectl as the administrator and returns its standard
// output. The error holds its standard error.
func (c *Cluster) TryKubectl(tb testing.TB, stdin string, args ...string) (string, error) {
	tb.Helper()
	return c.run(tb, "kubectl", stdin, append([]string{"--cache-dir=" + c.path("kubectl")}, args...))
}

// Kubectl is TryKubectl for a command that must succeed.
func (c *Cluster) Kubectl(tb testing.TB, args ...string) string {
	tb.Helper()
	out, err := c.TryKubectl(tb, "", args...)
	if err != nil {
		tb.Fatal(err)
	}
	return out
}

// Apply creates or updates the objects of a manifest.
func (c *Cluster) Apply(tb testing.TB, manifest string) {
	tb.Helper()
	if _, err := c.TryKubectl(tb, manifest, "apply", "--server-side", "--validate=false", "-f", "-"); err != nil {
		tb.Fatal(err)
	}
}

// Helm runs helm as the administrator, like TryKubectl.
func (c *Cluster) Helm(tb testing.TB, args ...string) (string, error) {
	tb.Helper()
	return c.run(tb, "helm", "", args)
}

func (c *Cluster) run(tb testing.TB, program, stdin string, args []string) (string, error) {
	tb.Helper()
	cmd := command(tb, program, append([]string{"--kubeconfig=" + c.Kubeconfig}, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, &stderr)
	}
	return string(out), err
}

// InstallLonghorn creates the namespace longhorn-system and Longhorn's own
// CRDs, which are among the third-party samples.
func (c *Cluster) InstallLonghorn(tb testing.TB) {
	tb.Helper()
	crds := samples.Path(tb, "storage/longhorn-crds/v1.12.1")
	c.CreateNamespace(tb, "longhorn-system")
	c.Kubectl(tb, "create", "--validate=false", "-f", crds)
	Eventually(tb, func() error {
		_, err := c.TryKubectl(tb, "", "wait", "--for=condition=Established", "-f", crds)
		return err
	})
}

// CreateNamespace adds a namespace.
func (c *Cluster) CreateNamespace(tb testing.TB, name string) {
	tb.Helper()
	c.post(tb, "/api/v1/namespaces", fmt.Sprintf(`{"metadata": {"name": %q}}`, name), nil)
}

// post sends JSON, and decodes the answer unless answer is nil.
func (c *Cluster) post(tb testing.TB, path, body string, answer any) {
	tb.Helper()
	data, err := c.Client.JSON(http.MethodPost, path).Body([]byte(body)).DoRaw(tb.Context())
	if err == nil && answer != nil {
		err = json.Unmarshal(data, answer)
	}
	if err != nil {
		tb.Fatalf("POST %s: %v: %s", path, err, data)
	}
}
