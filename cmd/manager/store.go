package main

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rigger-dev/rigger/runtime/journal/sqlstore"
)

// +kubebuilder:rbac:roleName=own-namespace-role,namespace=system,groups="",resources=namespaces,verbs=get

// openStore opens the store and makes sure that it is this installation's.
//
// An installation is known by the UID of its namespace. That outlives a
// reinstall, as the SQLite volume does, and reading it takes only a Role.
func openStore(ctx context.Context, reader client.Reader, opts *options) (*sqlstore.Store, error) {
	var namespace corev1.Namespace
	if err := reader.Get(ctx, client.ObjectKey{Name: opts.ownNamespace}, &namespace); err != nil {
		return nil, fmt.Errorf("read the operator's own namespace (--own-namespace): %w", err)
	}

	store, err := sqlstore.Open(ctx, opts.store)
	if err != nil {
		return nil, err
	}

	err = store.Bind(ctx, string(namespace.UID), opts.adoptStore)
	if errors.Is(err, sqlstore.ErrOtherInstallation) {
		err = fmt.Errorf("%w (start once with --adopt-store)", err)
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return store, nil
}
