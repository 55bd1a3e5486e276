// Package config embeds the generated manifests that Go programs need.
package config

import "embed"

// CRDs holds the CustomResourceDefinitions, one a file, under crd/bases.
//
//go:embed crd/bases/*.yaml
var CRDs embed.FS

// Webhooks is the ValidatingWebhookConfiguration, as YAML.
//
//go:embed webhook/manifests.yaml
var Webhooks []byte
