package devcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const tokenLifetime = 365 * 24 * time.Hour

// podSpec reads the Pod that the installed Deployment asks for.
func (o *Operator) podSpec(ctx context.Context) (*corev1.PodSpec, error) {
	var deployment appsv1.Deployment
	if err := o.plane.Client.Get(ctx, o.key("manager"), &deployment); err != nil {
		return nil, fmt.Errorf("read the manager's Deployment: %w", err)
	}
	return &deployment.Spec.Template.Spec, nil
}

// issueToken writes a kubeconfig for the Pod's ServiceAccount.
func (o *Operator) issueToken(ctx context.Context) error {
	pod, err := o.podSpec(ctx)
	if err != nil {
		return err
	}
	o.kubeconfig = filepath.Join(o.opts.Dir, "manager.kubeconfig")
	return o.plane.WriteKubeconfig(ctx, client.ObjectKey{Namespace: o.opts.Namespace, Name: pod.ServiceAccountName}, o.kubeconfig)
}

// WriteKubeconfig writes a file with what a Pod of the ServiceAccount is given: its
// token and its namespace.
func (p *ControlPlane) WriteKubeconfig(ctx context.Context, account client.ObjectKey, path string) error {
	owner := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, Name: account.Name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))}}
	if err := p.Client.SubResource("token").Create(ctx, owner, request); err != nil {
		return fmt.Errorf("request a token for %s: %w", account, err)
	}

	config, err := clientcmd.LoadFromFile(p.Kubeconfig)
	if err != nil {
		return err
	}
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: request.Status.Token}
	}
	config.Contexts[config.CurrentContext].Namespace = account.Namespace
	return clientcmd.WriteToFile(*config, path)
}

// command turns the Pod's container into a local command.
func (o *Operator) command(ctx context.Context, pod *corev1.PodSpec, podName string) (*exec.Cmd, error) {
	container := pod.Containers[0]
	var paths []string
	for _, mount := range container.VolumeMounts {
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		paths = append(paths, "="+mount.MountPath, "="+o.volumeDir(volume))
	}
	localPaths := strings.NewReplacer(paths...)

	cmd := exec.Command(Path("bin", "manager"))
	for _, arg := range container.Args {
		cmd.Args = append(cmd.Args, localPaths.Replace(arg))
	}
	// With no cgroup to read it from, the manager is told what it would make of its limit.
	if limit := container.Resources.Limits.Memory().Value(); limit > 0 {
		cmd.Env = []string{fmt.Sprint("GOMEMLIMIT=", limit/10*9)}
	}
	cmd.Env = slices.Concat(cmd.Env, os.Environ(), []string{"KUBECONFIG=" + o.kubeconfig})
	for _, variable := range container.Env {
		value, err := o.envValue(ctx, variable, podName)
		if err != nil {
			return nil, fmt.Errorf("environment variable %s: %w", variable.Name, err)
		}
		cmd.Env = append(cmd.Env, variable.Name+"="+value)
	}
	return cmd, nil
}

func (o *Operator) envValue(ctx context.Context, variable corev1.EnvVar, podName string) (string, error) {
	switch from := variable.ValueFrom; {
	case from == nil:
		return variable.Value, nil
	case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.name":
		return podName, nil
	case from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace":
		return o.opts.Namespace, nil
	case from.SecretKeyRef != nil:
		var secret corev1.Secret
		err := o.plane.Client.Get(ctx, client.ObjectKey{Namespace: o.opts.Namespace, Name: from.SecretKeyRef.Name}, &secret)
		return string(secret.Data[from.SecretKeyRef.Key]), err
	default:
		return "", fmt.Errorf("no stand-in for the source %v", from)
	}
}
