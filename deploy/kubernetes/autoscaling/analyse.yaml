apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: storyforest-analyse
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: storyforest-analyse}
  minReplicas: 1
  maxReplicas: 6 # The partitions of news.articles. More workers would have nothing to read.
  metrics:
    - type: External
      external:
        metric:
          name: storyforest_lag_messages
          selector:
            matchLabels: {step: analyse}
        target: {type: AverageValue, averageValue: "2000"}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 600} # Each change is a rebalance.
