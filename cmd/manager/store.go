package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

// reconnectInterval spaces the tries to reach a database that was down at the start.
const reconnectInterval = time.Second

// +kubebuilder:rbac:roleName=own-namespace-role,namespace=system,groups="",resources=namespaces,verbs=get

// openStore opens the store and makes sure that it is this installation's. If the
// database is down, the manager starts all the same and connects when it can.
//
// An installation is known by the UID of its namespace. That outlives a
// reinstall, as the SQLite volume does, and reading it takes only a Role.
func openStore(ctx context.Context, mgr manager.Manager, opts *options) (*sqlstore.Store, error) {
	var namespace corev1.Namespace
	if err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Name: opts.ownNamespace}, &namespace); err != nil {
		return nil, fmt.Errorf("read the operator's own namespace (--own-namespace): %w", err)
	}
	store, err := sqlstore.New(ctx, opts.store)
	if err != nil {
		return nil, err
	}

	c := connector{store: store, installation: string(namespace.UID), adopt: opts.adoptStore}
	if err = c.connect(ctx); errors.Is(err, sqlstore.ErrUnreachable) {
		slog.Error("Starting without the store; Sessions wait for it", "error", err)
		err = mgr.Add(manager.RunnableFunc(c.keepTrying))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open store: %w", err), store.Close())
	}
	return store, nil
}

type connector struct {
	store        *sqlstore.Store
	installation string
	adopt        bool
}

func (c connector) connect(ctx context.Context) error {
	err := c.store.Connect(ctx, c.installation, c.adopt)
	if errors.Is(err, sqlstore.ErrOtherInstallation) {
		return fmt.Errorf("%w (start once with --adopt-store)", err)
	}
	return err
}

func (c connector) keepTrying(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(reconnectInterval):
		}
		switch err := c.connect(ctx); {
		case err == nil:
			slog.Info("Reached the store", "storeID", c.store.ID())
			return nil
		case !errors.Is(err, sqlstore.ErrUnreachable) && ctx.Err() == nil:
			return fmt.Errorf("open store: %w", err)
		}
	}
}
