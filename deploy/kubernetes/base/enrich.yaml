apiVersion: apps/v1
kind: Deployment
metadata:
  name: storyforest-enrich
spec:
  selector:
    matchLabels: {app.kubernetes.io/component: enrich}
  template:
    metadata:
      labels: {app.kubernetes.io/component: enrich}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9310"}
    spec:
      containers:
        - name: storyforest
          command: [storyforest-worker, enrich]
          ports:
            - {name: http, containerPort: 9310}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
