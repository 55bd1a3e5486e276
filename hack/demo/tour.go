package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/hack/devcluster"
)

// The names in config/samples/review.yaml.
const (
	rigName     = "review"
	sessionName = "review-1"
	secretName  = "model"
	secretKey   = "apiKey"
)

// tour is what the demo does with its cluster.
type tour struct {
	cluster *devcluster.Cluster
	model   model
	dir     string
}

func (t tour) applySample(ctx context.Context) error {
	model := v1alpha1.Model{Name: t.model.name}
	model.BaseURL = t.model.url
	if t.model.key != "" {
		model.APIKeySecretRef = &v1alpha1.SecretKeyRef{Name: secretName, Key: secretKey}
		err := t.cluster.Client.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: secretName},
			StringData: map[string]string{secretKey: t.model.key},
		})
		if err != nil {
			return err
		}
	}
	overlay := filepath.Join(t.dir, "overlay")
	if err := writeOverlay(overlay, model); err != nil {
		return err
	}
	fmt.Println("\n$ kubectl apply -k config/samples    # with the Rig pointed at that model")
	out, err := t.cluster.Kubectl(ctx, "apply", "-k", overlay)
	fmt.Print(out)
	return err
}

// writeOverlay writes a kustomization of the sample with another model.
func writeOverlay(dir string, model v1alpha1.Model) error {
	if err := os.CopyFS(filepath.Join(dir, "samples"), os.DirFS(devcluster.Path("config", "samples"))); err != nil {
		return err
	}
	patch, err := yaml.Marshal([]map[string]any{{"op": "replace", "path": "/spec/model", "value": model}})
	if err != nil {
		return err
	}
	kustomization := fmt.Sprintf("resources: [samples]\npatches: [{target: {kind: Rig}, patch: %q}]\n", patch)
	return os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization), 0o600)
}

func (t tour) applyBrokenRig(ctx context.Context) error {
	fmt.Println("\n$ kubectl apply -f hack/demo/broken.yaml")
	_, err := t.cluster.Kubectl(ctx, "apply", "-f", devcluster.Path("hack", "demo", "broken.yaml"))
	if err == nil {
		return errors.New("the broken Rig was admitted")
	}
	_, denial, denied := strings.Cut(err.Error(), "denied the request:")
	if !denied {
		return err
	}
	fmt.Println("denied:" + denial)
	return nil
}

// showSession reattaches to the sample's Session, and so fails if that does.
func (t tour) showSession(ctx context.Context) error {
	runErr := t.kubectl(ctx, "rig", "run", rigName, "--name", sessionName, "--quiet", "--timeout=10m")
	return errors.Join(runErr, t.kubectl(ctx, "rig", "tree", sessionName), t.kubectl(ctx, "get", "sessions"))
}

// kubectl shows a command, and runs it at the demo's terminal with the plugin on the PATH.
func (t tour) kubectl(ctx context.Context, args ...string) error {
	fmt.Println("\n$ kubectl", strings.Join(args, " "))
	cmd := exec.CommandContext(ctx, devcluster.Path("bin", "kubectl"), args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+t.cluster.Kubeconfig, "KUBECACHEDIR="+filepath.Join(t.dir, "cache"),
		"PATH="+devcluster.Path("bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
