# Installs Seawall for the whole cluster. docs/install.md shows an overlay that sets the image and Prometheus's URL.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - plain/namespace.yaml
  - plain/crds.yaml
  - plain/seawall.yaml
