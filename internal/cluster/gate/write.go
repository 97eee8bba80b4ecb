package gate

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rocevet/rocevet/internal/cluster/gate/policy"
	"github.com/rocevet/rocevet/internal/cluster/kube"
)

// eventQuiet is how long a node's Event of one reason is not repeated, unless
// it records a change of label.
const eventQuiet = 5 * time.Minute

// objectPatch holds only the fields that are set. A whole Node would claim the
// zero value of every other.
type objectPatch struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metadataPatch `json:"metadata"`
	Status          *statusPatch  `json:"status,omitempty"`
}

type metadataPatch struct {
	Name            string                      `json:"name,omitempty"`
	UID             types.UID                   `json:"uid,omitempty"`
	ResourceVersion string                      `json:"resourceVersion,omitempty"`
	Labels          map[string]policy.Transport `json:"labels,omitempty"`
	Annotations     map[string]*string          `json:"annotations,omitempty"` // nil removes one
}

type statusPatch struct {
	Conditions []corev1.NodeCondition `json:"conditions"`
}

// patchNode stores the state together with the patch's other content, and only
// if the Node is still as it was seen: a person's edit is never overwritten
// unseen, and a deleted Node is never made again.
func (t *term) patchNode(ctx context.Context, r *record, s situation, body objectPatch) (*nodeView, error) {
	text := encodeState(s.state, s.wanted, s.hold)
	body.Metadata.Name, body.Metadata.UID, body.Metadata.ResourceVersion = s.node.name, s.node.uid, s.node.version
	body.Metadata.Annotations = map[string]*string{stateAnnotation: &text}
	patch := kube.Patch{Type: types.ApplyPatchType, Body: body, Manager: fieldManager}
	if body.Status != nil {
		patch.Type, patch.Status = types.StrategicMergePatchType, true
	}
	if err := t.limiter.Wait(ctx); err != nil {
		return nil, err
	}
	node, err := t.client.Nodes().Patch(ctx, s.node.name, patch)
	if err != nil {
		return nil, err
	}
	t.metrics.writes.Inc()
	r.state, r.stateText = s.state, text
	view := viewOf(node, t.Label)
	t.mirror.wrote(view)
	return view, nil
}

// writeLabel applies s.state.Label, and returns the Node as it then is.
func (t *term) writeLabel(ctx context.Context, r *record, s situation) (*nodeView, error) {
	from, to := s.node.label, s.state.Label
	view, err := t.patchNode(ctx, r, s, objectPatch{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		Metadata: metadataPatch{Labels: map[string]policy.Transport{t.Label: to}},
	})
	if err != nil {
		return nil, fmt.Errorf("set %s=%s: %w", t.Label, to, err)
	}
	if view.label != to {
		return nil, fmt.Errorf("set %s=%s: an admission plugin changed it to %q", t.Label, to, view.label)
	}
	if !policy.Moves(from, to) {
		return view, nil
	}
	t.changedAt.Store(new(time.Now()))
	t.metrics.changes.WithLabelValues(string(to)).Inc()
	cause := s.assessment.cause
	if s.hold == policy.Pinned {
		cause = t.explainHold(s)
	}
	t.Log.Info("changed the label", "node", view.name, "to", to, "cause", cause)
	kind, reason := corev1.EventTypeNormal, "RDMAPromoted"
	if to == policy.TCP {
		kind, reason = corev1.EventTypeWarning, "RDMADemoted"
	}
	t.emit(ctx, view, kind, reason, fmt.Sprintf("Set %s=%s. %s", t.Label, to, cause))
	return view, nil
}

// writeStatus brings the condition and the stored state up to date.
func (t *term) writeStatus(ctx context.Context, r *record, s situation) error {
	c, old, now := t.condition(s), s.node.condition, time.Now()
	transitionAt := s.node.transitionAt
	if c.status != old.status {
		transitionAt = now
	}
	_, err := t.patchNode(ctx, r, s, objectPatch{Status: &statusPatch{[]corev1.NodeCondition{{
		Type: ConditionType, Status: c.status, Reason: c.reason, Message: c.message,
		LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(transitionAt),
	}}}})
	if err != nil {
		return fmt.Errorf("set the condition: %w", err)
	}
	switch {
	case c == old:
	case s.hold == policy.Frozen:
		t.emitSeldom(ctx, r, s.node, corev1.EventTypeWarning, "RDMAFrozen", c.message)
	case s.hold == policy.SetByHand || s.hold == policy.Pinned || s.hold == policy.Paused:
		t.emitSeldom(ctx, r, s.node, corev1.EventTypeNormal, "RDMAOverridden", c.message)
	case c.reason == old.reason:
	case c.status == corev1.ConditionTrue && old.status != "":
		t.emitSeldom(ctx, r, s.node, corev1.EventTypeNormal, "RoCE"+c.reason, c.message)
	case c.status != corev1.ConditionTrue && (c.reason != reasonNoAgent || s.node.label == policy.RDMA):
		t.emitSeldom(ctx, r, s.node, corev1.EventTypeWarning, "RoCE"+c.reason, c.message)
	}
	return nil
}

func (t *term) emitSeldom(ctx context.Context, r *record, node *nodeView, kind, reason, message string) {
	if time.Since(r.emitted[reason]) < eventQuiet {
		return
	}
	if r.emitted == nil {
		r.emitted = map[string]time.Time{}
	}
	r.emitted[reason] = time.Now()
	t.emit(ctx, node, kind, reason, message)
}

// emit records an Event. Those of a Node, which has no namespace, go to "default".
func (t *term) emit(ctx context.Context, node *nodeView, kind, reason, message string) {
	now := metav1.Now()
	err := t.limiter.Wait(ctx)
	if err == nil {
		_, err = t.client.Events(metav1.NamespaceDefault).Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{GenerateName: "rocevet-"},
			InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.name, UID: node.uid},
			Type:           kind, Reason: reason, Message: message, Source: corev1.EventSource{Component: fieldManager},
			FirstTimestamp: now, LastTimestamp: now, Count: 1,
		})
	}
	if err != nil && ctx.Err() == nil {
		t.metrics.writeErrors.Inc()
		t.Log.Warn("cannot record an Event", "node", node.name, "reason", reason, "error", err)
	}
}
