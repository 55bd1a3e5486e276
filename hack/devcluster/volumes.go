package devcluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
)

// volumeDir is the directory that stands in for a volume. All replicas share it.
func (o *Operator) volumeDir(volume corev1.Volume) string {
	if volume.PersistentVolumeClaim != nil {
		return o.opts.Dir
	}
	return filepath.Join(o.opts.Dir, volume.Name)
}

// mountSecrets keeps the directory of each Secret volume current until stopMounts.
func (o *Operator) mountSecrets(ctx context.Context) error {
	pod, err := o.podSpec(ctx)
	if err != nil {
		return err
	}
	core, err := corev1client.NewForConfig(o.plane.Config)
	if err != nil {
		return err
	}
	var mounts sync.WaitGroup
	mounted, unmount := context.WithCancel(context.Background())
	o.stopMounts = func() { unmount(); mounts.Wait() }

	for _, volume := range pod.Volumes {
		if volume.Secret == nil {
			continue
		}
		dir := o.volumeDir(volume)
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		write := func(secret any) { utilruntime.HandleError(writeSecret(dir, secret.(*corev1.Secret))) }
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: cache.NewListWatchFromClient(core.RESTClient(), "secrets", o.opts.Namespace,
				fields.OneTermEqualSelector("metadata.name", volume.Secret.SecretName)),
			ObjectType: &corev1.Secret{},
			Handler:    cache.ResourceEventHandlerFuncs{AddFunc: write, UpdateFunc: func(_, secret any) { write(secret) }},
		})
		mounts.Go(func() { informer.RunWithContext(mounted) })
	}
	return nil
}

func writeSecret(dir string, secret *corev1.Secret) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for key, value := range secret.Data {
		if err := replaceFile(filepath.Join(dir, key), value); err != nil {
			return fmt.Errorf("mount Secret %s: %w", secret.Name, err)
		}
	}
	return nil
}

// replaceFile writes a file so that no reader sees part of it.
func replaceFile(path string, data []byte) error {
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
