package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/rigger-dev/rigger/controllers/replicas"
	"github.com/rigger-dev/rigger/controllers/sessions"
)

// share is this replica's part of the installation's work. With no member it is
// the whole.
type share struct{ member *replicas.Member }

// newShare also points the options of Sessions at the share.
func newShare(mgr ctrl.Manager, opts *Options) (share, error) {
	if opts.Replica.Name == "" {
		return share{}, nil
	}
	live, err := client.New(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return share{}, fmt.Errorf("create the client for Leases: %w", err)
	}
	defaults := sessions.DefaultOptions()
	member := replicas.New(live, opts.Store, replicas.Ceilings{
		Running:      cmp.Or(opts.Sessions.MaxRunning, defaults.MaxRunning),
		PerNamespace: cmp.Or(opts.Sessions.MaxRunningPerNamespace, defaults.MaxRunningPerNamespace),
	}, opts.Replica)
	opts.Sessions.Share = member
	return share{member}, nil
}

// join has the replica hold its Lease for as long as the manager runs.
func (s share) join(mgr ctrl.Manager, host replicas.Host) error {
	if s.member == nil {
		return nil
	}
	return errors.Join(
		mgr.AddReadyzCheck("replica", s.member.Ready),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return s.member.Run(ctx, host) })),
	)
}

// owns gives each Loop and Rig one writer of its status. Replicas of different
// releases or flags would otherwise overwrite each other without end.
func (s share) owns(object client.Object) bool {
	return s.member == nil || s.member.Owns(object.GetNamespace(), object.GetUID())
}

// gains is a source of the owned objects of a kind, each time that there may be more.
func (s share) gains(cache client.Reader, list client.ObjectList) source.Source {
	return source.Func(func(ctx context.Context, q queue) error {
		if s.member != nil {
			go s.enqueueGains(ctx, cache, list, q)
		}
		return nil
	})
}

func (s share) enqueueGains(ctx context.Context, cache client.Reader, list client.ObjectList, q queue) {
	for ctx.Err() == nil {
		changed := s.member.Changed()
		err := cache.List(ctx, list, client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				if object, ok := item.(client.Object); ok && s.owns(object) {
					q.Add(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(object)})
				}
				return nil
			})
		}
		if err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Could not list this replica's definitions")
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
