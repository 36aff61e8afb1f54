# Values for prometheus-adapter's Helm chart. Each worker reports its whole group's lag, hence `max`.
rules:
  external:
    - seriesQuery: 'storyforest_lag_messages{namespace!=""}'
      resources:
        overrides: {namespace: {resource: namespace}}
      metricsQuery: max by (step) (<<.Series>>{<<.LabelMatchers>>})
