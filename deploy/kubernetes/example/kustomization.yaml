# Copy this, and put in your own addresses and images. For GPU workers, take ../gpu for ../base.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: storyforest
resources: [../base]
components: [../autoscaling]
images:
  - {name: storyforest-cpu, newName: registry.example.com/storyforest-cpu, newTag: 0.1.0}
  - {name: storyforest-cuda, newName: registry.example.com/storyforest-cuda, newTag: 0.1.0}
configMapGenerator:
  - name: storyforest
    behavior: merge
    literals:
      - STORYFOREST_KAFKA=kafka.example.com:9093
      - STORYFOREST_KAFKA_TLS=true
      - STORYFOREST_KAFKA_REPLICATION=3
      - STORYFOREST_STORE=rediss://redis.example.com:6379
