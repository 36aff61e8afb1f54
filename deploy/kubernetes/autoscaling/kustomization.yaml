# Scales the analyse workers on their lag. prometheus-adapter must serve it, by adapter-values.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [analyse.yaml]
