apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- role.yaml
- role_bindings.yaml
- service_account.yaml
- user_roles.yaml
