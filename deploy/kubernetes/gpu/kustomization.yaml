# The base, with its analyse workers on NVIDIA cards.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - path: analyse.yaml
