// Package cluster creates, watches and steers Sessions through a Kubernetes API
// server. It uses no discovery, so it starts fast and needs few rights.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	authenticationv1 "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rigger-dev/rigger/api/v1alpha1"
	"github.com/rigger-dev/rigger/controllers/manifest"
	"github.com/rigger-dev/rigger/controllers/transcripts/transcript"
)

// FieldManager does not start with "kubectl", whose fields Flux reverts.
const FieldManager = "rigger-cli"

// The resources whose Names can be listed.
const (
	Rigs     = "rigs"
	Sessions = "sessions"
	loops    = "loops"
)

// Client works in one namespace.
type Client struct {
	// Patience is how long a request is retried while the API server or the
	// operator restarts. A Watch retries until its context ends.
	Patience time.Duration

	namespace   string
	rest        rest.Interface
	reviews     authenticationv1.SelfSubjectReviewInterface
	transcripts *transcript.Client
	outage      outage
}

// New connects as kubectl would. Warnings and outages are told to notices.
func New(flags *Flags, notices io.Writer) (*Client, error) {
	loader := flags.loader()
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG or --kubeconfig, or work from files, as --help shows")
	}
	if err != nil {
		return nil, err
	}
	c := &Client{Patience: 15 * time.Second, outage: outage{notices: notices}}
	if c.namespace, _, err = loader.Namespace(); err != nil {
		return nil, err
	}
	config.QPS = -1
	config.WarningHandler = rest.NewWarningWriter(notices, rest.WarningWriterOptions{Deduplicate: true})
	return c, c.connect(config)
}

func (c *Client) connect(config *rest.Config) (err error) {
	if c.transcripts, err = transcript.NewClient(config); err != nil {
		return err
	}
	authentication, err := authenticationv1.NewForConfig(config)
	if err != nil {
		return err
	}
	c.reviews = authentication.SelfSubjectReviews()

	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return err
	}
	config.GroupVersion, config.APIPath = &v1alpha1.GroupVersion, "/apis"
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	c.rest, err = rest.RESTClientFor(config)
	return err
}

func (c *Client) get(ctx context.Context, resource, name string, into runtime.Object) error {
	err := c.rest.Get().Namespace(c.namespace).Resource(resource).Name(name).Do(ctx).Into(into)
	switch {
	case apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		return errNoCRDs
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%w in namespace %q; kubectl get %s lists those that exist", err, c.namespace, resource)
	}
	return err
}

var errNoCRDs = errors.New("the cluster does not serve rigger.dev; install Rigger, or choose another --context")

// Names lists the names of a resource, for completion.
func (c *Client) Names(ctx context.Context, resource string) ([]string, error) {
	data, err := c.rest.Get().Namespace(c.namespace).Resource(resource).
		SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var list metav1.PartialObjectMetadataList
	err = json.Unmarshal(data, &list)
	names := make([]string, len(list.Items))
	for i, item := range list.Items {
		names[i] = item.Name
	}
	return names, err
}

// Bundle reads a Rig and its Loops.
func (c *Client) Bundle(ctx context.Context, name string) (manifest.Bundle, error) {
	var rig v1alpha1.Rig
	if err := c.get(ctx, Rigs, name, &rig); err != nil {
		return manifest.Bundle{}, err
	}
	var list v1alpha1.LoopList
	if err := c.rest.Get().Namespace(c.namespace).Resource(loops).Do(ctx).Into(&list); err != nil {
		return manifest.Bundle{}, err
	}
	byName := make(map[string]*v1alpha1.Loop, len(list.Items))
	for i := range list.Items {
		byName[list.Items[i].Name] = &list.Items[i]
	}
	return manifest.NewBundle(&rig, byName), nil
}
