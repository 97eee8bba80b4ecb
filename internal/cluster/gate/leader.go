package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rocevet/rocevet/internal/cluster/kube"
)

const (
	leaderLease = "rocevet-gate"
	// The leader renews renewalsPerLease times in each lease duration.
	renewalsPerLease = 8
	// missedRenewals is how many may go unseen before the watch is distrusted.
	missedRenewals = 3
)

var errLeaseTaken = errors.New("another replica holds the Lease")

// elector follows the protocol of client-go's leaderelection, whose package
// links the clientset and informers of every API group. A holder is judged by
// how long its Lease has stood still on our own clock.
type elector struct {
	leases   kube.Resource[coordinationv1.Lease, *coordinationv1.Lease]
	identity string
	duration time.Duration
	log      *slog.Logger
	// summary is stored in the Lease with each renewal.
	summary func() string
	// reached hears whether each attempt got an answer.
	reached func(bool)

	seenHolder  string
	seenRenewal time.Time
	seenAt      time.Time
	lastFault   string
}

func newIdentity() string {
	host, _ := os.Hostname() // the suffix alone is unique
	return host + "_" + strings.ToLower(rand.Text()[:8])
}

func (e *elector) retry() time.Duration { return e.duration / renewalsPerLease }

// tenure is how long after a renewal began the leader may act. The rest of the
// duration is its margin for stopping.
func (e *elector) tenure() time.Duration { return e.duration * 2 / 3 }

// run calls lead for each term that it wins, until ctx ends.
func (e *elector) run(ctx context.Context, lead func(context.Context)) {
	for {
		began := time.Now()
		if e.attempt(ctx, began.Add(e.tenure())) == nil {
			e.log.Info("leading", "identity", e.identity)
			e.hold(ctx, began, lead)
		}
		if !kube.Sleep(ctx, e.retry()) {
			return
		}
	}
}

func (e *elector) hold(ctx context.Context, renewed time.Time, lead func(context.Context)) {
	term, end := context.WithCancel(ctx)
	expiry := time.AfterFunc(time.Until(renewed.Add(e.tenure())), end)
	defer expiry.Stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		lead(term)
	}()
	for kube.Sleep(term, e.retry()) {
		began := time.Now()
		err := e.attempt(term, renewed.Add(e.tenure()))
		if errors.Is(err, errLeaseTaken) {
			break
		}
		if err == nil {
			renewed = began
			expiry.Reset(time.Until(renewed.Add(e.tenure())))
		}
	}
	end()
	<-done
	if ctx.Err() == nil {
		e.log.Error("lost the lead, so no label changes until it is won again")
		return
	}
	e.release(context.WithoutCancel(ctx))
}

// attempt takes or renews the Lease, and logs each new cause of failure.
func (e *elector) attempt(ctx context.Context, deadline time.Time) error {
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err := e.acquire(limited)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	contested := errors.Is(err, errLeaseTaken) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
	e.reached(err == nil || contested)
	switch {
	case err == nil:
		e.lastFault = ""
		return nil
	case err.Error() == e.lastFault:
	case errors.Is(err, errLeaseTaken):
		e.log.Info("standing by", "leader", e.seenHolder)
	case !contested:
		e.log.Error("cannot hold the gate's Lease, so no label changes", "error", err)
	}
	e.lastFault = err.Error()
	return err
}

func (e *elector) acquire(ctx context.Context) error {
	lease, err := e.leases.Get(ctx, leaderLease)
	store := e.leases.Update
	if apierrors.IsNotFound(err) {
		lease, store = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: leaderLease}}, e.leases.Create
	} else if err != nil {
		return err
	}
	now, spec := metav1.NowMicro(), &lease.Spec
	if holder := valueOf(spec.HolderIdentity); holder != e.identity {
		if renewal := valueOf(spec.RenewTime).Time; holder != e.seenHolder || !renewal.Equal(e.seenRenewal) {
			e.seenHolder, e.seenRenewal, e.seenAt = holder, renewal, now.Time
		}
		if holder != "" && now.Sub(e.seenAt) < time.Duration(valueOf(spec.LeaseDurationSeconds))*time.Second {
			return errLeaseTaken
		}
		spec.HolderIdentity, spec.AcquireTime, spec.LeaseTransitions = &e.identity, &now, new(valueOf(spec.LeaseTransitions)+1)
	}
	spec.RenewTime, spec.LeaseDurationSeconds = &now, new(int32((e.duration+time.Second-1)/time.Second))
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, summaryAnnotation, e.summary())
	_, err = store(ctx, lease)
	return err
}

// release lets another replica take over at once.
func (e *elector) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, e.duration-e.tenure())
	defer cancel()
	lease, err := e.leases.Get(ctx, leaderLease)
	if err == nil && valueOf(lease.Spec.HolderIdentity) == e.identity {
		lease.Spec.HolderIdentity = nil
		_, err = e.leases.Update(ctx, lease)
	}
	if err != nil {
		e.log.Warn("cannot release the gate's Lease, which will expire instead", "error", err)
	}
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
