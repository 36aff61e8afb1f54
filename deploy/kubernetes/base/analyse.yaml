apiVersion: apps/v1
kind: Deployment
metadata:
  name: storyforest-analyse
spec:
  # No count of replicas, so that applying this does not undo the autoscaler's.
  selector:
    matchLabels: {app.kubernetes.io/component: analyse}
  template:
    metadata:
      labels: {app.kubernetes.io/component: analyse}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9310"}
    spec:
      containers:
        - name: storyforest
          command: [storyforest-worker, analyse]
          ports:
            - {name: http, containerPort: 9310}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
