apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: rigger-system
namePrefix: rigger-
labels:
- pairs:
    app.kubernetes.io/name: rigger
    app.kubernetes.io/instance: rigger
resources:
- ../crd
- ../manager
- ../rbac
- ../transcripts
- ../webhook
