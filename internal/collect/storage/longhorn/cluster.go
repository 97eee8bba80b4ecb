package longhorn

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/rocevet/rocevet/internal/cluster/kube"
	"github.com/rocevet/rocevet/internal/fabric"
)

// DefaultNamespace is where Longhorn is usually installed.
const DefaultNamespace = "longhorn-system"

// listing is one collection of the API server.
type listing struct {
	kind           kind
	path, selector string
	// optional is true when the verdict does not depend on being allowed to read it.
	optional bool
}

// Fetch lists a cluster's objects. It fails if the server cannot be reached or
// refuses the credentials; a missing CRD or right only leaves its kind unknown.
func (r *Reader) Fetch(ctx context.Context, client *kube.Client, namespace, agentNamespace string) error {
	const leasesIn = "/apis/coordination.k8s.io/v1/namespaces/"
	now, err := client.Now(ctx)
	if err != nil {
		return fmt.Errorf("cannot reach the API server: %w", err)
	}
	// Leases come first, while the time is fresh.
	listings := []listing{
		{kind: leases, path: leasesIn + namespace + "/leases"},
		{kind: leases, path: leasesIn + agentNamespace + "/leases", optional: true},
		{kind: kubeNodes, path: "/api/v1/nodes"},
		{kind: pods, path: "/api/v1/namespaces/" + namespace + "/pods", selector: managerSelector, optional: true},
	}
	for _, k := range customKinds {
		listings = append(listings, listing{kind: k, path: "/apis/longhorn.io/v1beta2/namespaces/" + namespace + "/" + strings.TrimSuffix(string(k), ".longhorn.io")})
	}
	answered, found := 0, 0
	for _, l := range listings {
		count, err := r.fetchList(ctx, client, l, now)
		var gap fabric.Gap
		switch {
		case apierrors.IsNotFound(err):
			gap = fabric.Gap{Detail: "the cluster lacks the CRD, or its version v1beta2", Remedy: "check that --kubeconfig names the cluster that has Longhorn"}
		case apierrors.IsForbidden(err):
			gap = fabric.Gap{Reason: fabric.Denied, Detail: "the kubeconfig's user may not list them", Remedy: "grant that user the verb list on them"}
		case apierrors.IsUnauthorized(err):
			return fmt.Errorf("the API server refuses the kubeconfig's credentials (%d)", http.StatusUnauthorized)
		case err != nil:
			return fmt.Errorf("cannot list %s: %w", l.kind, err)
		default:
			if strings.Contains(string(l.kind), ".") {
				answered, found = answered+1, found+count
			}
			continue
		}
		if l.optional {
			r.notes = append(r.notes, fabric.Note{Kind: fabric.NoteUnreadable, File: l.path, Text: gap.Detail})
		} else {
			r.unread = append(r.unread, fabric.Unread{What: "which objects there are", Gap: gap, Source: fabric.Source{What: string(l.kind)}})
		}
	}
	if answered > 0 && found == 0 {
		r.unread = append(r.unread, fabric.Unread{What: "which objects there are", Source: fabric.Source{What: "namespaces/" + namespace}, Gap: fabric.Gap{
			Detail: "the namespace holds none of Longhorn's", Remedy: "name Longhorn's namespace with --namespace",
		}})
	}
	return nil
}

func (r *Reader) fetchList(ctx context.Context, client *kube.Client, l listing, now time.Time) (count int, err error) {
	const pageSize, patience = "500", 30 * time.Second
	for next := ""; ; {
		request := client.JSON(http.MethodGet, l.path).Param("limit", pageSize).Param("continue", next).Param("labelSelector", l.selector)
		data, err := request.Timeout(patience).DoRaw(ctx)
		if err != nil {
			return 0, err
		}
		var page struct {
			Metadata struct{ Continue string }
			Items    []json.RawMessage
		}
		if err := json.Unmarshal(data, &page); err != nil {
			return 0, fmt.Errorf("the answer is not a Kubernetes list: %w", err)
		}
		r.list(l.kind)
		for _, item := range page.Items {
			r.add(l.kind, item, fabric.Source{}).seen = fabric.Known(now, fabric.Source{What: "the API server's clock"})
		}
		if count, next = count+len(page.Items), page.Metadata.Continue; next == "" {
			return count, nil
		}
	}
}

// namespace returns the one that Longhorn's objects are in.
func (r *Reader) namespace() string {
	for _, k := range customKinds {
		for _, o := range r.objects[k] {
			return cmp.Or(o.Metadata.Namespace, DefaultNamespace)
		}
	}
	return DefaultNamespace
}
