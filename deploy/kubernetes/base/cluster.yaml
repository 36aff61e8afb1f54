apiVersion: apps/v1
kind: Deployment
metadata:
  name: storyforest-cluster
spec:
  replicas: 2 # A forest has one owner. The other stands by, or owns other forests.
  selector:
    matchLabels: {app.kubernetes.io/component: cluster}
  template:
    metadata:
      labels: {app.kubernetes.io/component: cluster}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9310"}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: cluster}
      containers:
        - name: storyforest
          command: [storyforest-worker, cluster]
          ports:
            - {name: http, containerPort: 9310}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 8Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: storyforest-cluster
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: cluster}
