//go:build lab

package kubelab

import (
	"net/http"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestLabClusterServesLonghornAndEnforcesRBAC(t *testing.T) {
	cluster := Start(t)
	cluster.Kubectl(t, "create", "serviceaccount", "nobody")
	nobody := Connect(t, cluster.AccountKubeconfig(t, "default", "nobody", ""))
	if _, err := nobody.Nodes().Get(t.Context(), "node1"); !apierrors.IsForbidden(err) {
		t.Errorf("an account without rights got %v", err)
	}
	cluster.InstallLonghorn(t)
	list, err := cluster.Client.JSON(http.MethodGet, "/apis/longhorn.io/v1beta2/volumes").DoRaw(t.Context())
	if err != nil || !strings.Contains(string(list), `"VolumeList"`) {
		t.Errorf("volumes: %s, %v", list, err)
	}
}
