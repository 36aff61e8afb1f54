apiVersion: apps/v1
kind: Deployment
metadata:
  name: storyforest-analyse
spec:
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # There may be no spare card for a new pod.
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: storyforest
          image: storyforest-cuda
          env:
            - {name: STORYFOREST_DEVICE, value: cuda}
            - {name: STORYFOREST_BATCH_SIZE, value: "1024"}
          resources:
            requests: {memory: 4Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
