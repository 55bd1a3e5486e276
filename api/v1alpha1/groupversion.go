// Package v1alpha1 holds the Loop, Rig and Session kinds of rigger.dev.
//
// The schemas carry only types, enums and size caps. Every other rule is a
// webhook's, because GitOps tools may delete and recreate an object that its
// schema refuses, and never one that a webhook forbids.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=rigger.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "rigger.dev", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Loop{}, &LoopList{}, &Rig{}, &RigList{}, &Session{}, &SessionList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
