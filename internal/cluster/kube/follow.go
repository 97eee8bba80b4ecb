package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// watchTimeout has the server end each watch, so that a dead connection
	// cannot pass for a quiet one for ever.
	watchTimeout = 5 * time.Minute
	firstRetry   = 250 * time.Millisecond
	longestRetry = 15 * time.Second
)

// Follower receives a collection and its changes, on one goroutine. Unlike an
// informer's cache, it need keep only what it uses of each object.
type Follower[P any] struct {
	// Put receives each listed object, and then each added or changed one.
	Put    func(object P, listed bool)
	Remove func(name string)
	// Synced follows each list, with the names that it held. The follower is
	// then up to date until Lost is called.
	Synced func(names map[string]bool)
	Lost   func(error)
}

// Follow lists and watches the collection until ctx ends, and starts again
// with a list after any error.
func (r Resource[T, P]) Follow(ctx context.Context, follower Follower[P]) {
	for retry := firstRetry; ; retry = min(2*retry, longestRetry) {
		began := time.Now()
		err := r.listAndWatch(ctx, follower)
		if ctx.Err() != nil {
			return
		}
		follower.Lost(fmt.Errorf("follow %s: %w", r.name, err))
		if time.Since(began) > longestRetry {
			retry = firstRetry
		}
		if !Sleep(ctx, retry) {
			return
		}
	}
}

func (r Resource[T, P]) listAndWatch(ctx context.Context, follower Follower[P]) error {
	names := map[string]bool{}
	version, err := r.Each(ctx, func(object P) {
		names[object.GetName()] = true
		follower.Put(object, true)
	})
	if err != nil {
		return err
	}
	follower.Synced(names)
	for err == nil {
		version, err = r.watch(ctx, version, follower)
	}
	return err
}

// watch delivers the changes after version, and returns the version reached.
func (r Resource[T, P]) watch(ctx context.Context, version string, follower Follower[P]) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout+requestTimeout)
	defer cancel()
	options := metav1.ListOptions{
		Watch: true, AllowWatchBookmarks: true, ResourceVersion: version, TimeoutSeconds: new(int64(watchTimeout.Seconds())),
	}
	began := time.Now()
	stream, err := r.collection().SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Watch(ctx)
	if err != nil {
		return "", err
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		object, ok := event.Object.(P)
		if !ok {
			return "", apierrors.FromObject(event.Object)
		}
		version = object.GetResourceVersion()
		switch event.Type {
		case watch.Added, watch.Modified:
			follower.Put(object, false)
		case watch.Deleted:
			follower.Remove(object.GetName())
		}
	}
	if time.Since(began) < time.Second {
		return "", errors.New("the server closed the watch at once")
	}
	return version, ctx.Err()
}

// Sleep waits for d, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
