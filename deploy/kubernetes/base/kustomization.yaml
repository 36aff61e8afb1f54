# Kafka and Redis are yours. An overlay gives their addresses and the image; see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [analyse.yaml, cluster.yaml, enrich.yaml, api.yaml]
labels:
  - pairs: {app.kubernetes.io/name: storyforest}
    includeSelectors: true
configMapGenerator:
  - name: storyforest
    literals:
      - STORYFOREST_KAFKA=kafka:9092
      - STORYFOREST_STORE=redis://redis:6379
      - STORYFOREST_LOG_FORMAT=json
      - STORYFOREST_MONITOR_HOST=0.0.0.0
      - STORYFOREST_MONITOR_PORT=9310
      - STORYFOREST_HOST=0.0.0.0
      - STORYFOREST_PORT=8000
patches:
  - path: common.yaml
    target: {kind: Deployment}
