# promtool test rules rules.test.yml
rule_files: [rules.yml]

tests:
  - name: a healthy system with a busy step and one spare worker starting
    interval: 1m
    input_series:
      - {series: 'storyforest_ready{role="analyse",instance="a"}', values: 1x90}
      - {series: 'storyforest_ready{role="analyse",instance="b"}', values: 0x90}
      - {series: 'storyforest_ready{role="cluster"}', values: 1x90}
      - {series: 'storyforest_ready{role="serve"}', values: 1x90}
      - {series: 'storyforest_waiting{cause="starting"}', values: 1x90}
      - {series: 'storyforest_waiting{cause="full"}', values: 0x90}
      - {series: 'storyforest_lag_messages{step="analyse",instance="a"}', values: 3000x90}
      - {series: 'storyforest_lag_messages{step="analyse",instance="b"}', values: 3000x90}
      - {series: 'storyforest_lag_messages{step="cluster"}', values: 0x90}
      - {series: 'storyforest_messages_in_total{step="analyse"}', values: 0+140x90}
      - {series: 'storyforest_rejected_total{step="analyse"}', values: 0+2x90}
      - {series: 'storyforest_skipped_messages_total{step="analyse"}', values: 0x90}
      - {series: 'storyforest_queryable_seconds_bucket{le="5"}', values: 0+140x90}
      - {series: 'storyforest_queryable_seconds_bucket{le="+Inf"}', values: 0+140x90}
      - {series: storyforest_store_bytes, values: 900x90}
      - {series: storyforest_store_limit_bytes, values: 0x90}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[80m])', eval_time: 80m, exp_samples: []}

  - name: a server without Kafka, whose store is full for a while
    interval: 1m
    input_series:
      - {series: 'storyforest_ready{role="serve"}', values: 1x60}
      - {series: storyforest_uses_kafka, values: 0x60}
      - {series: 'storyforest_http_seconds_count{status="507"}', values: _x20 1+1x10 11x29}
    alert_rule_test:
      - {alertname: StoryForestDown, eval_time: 15m, exp_alerts: []}
      - alertname: StoryForestStoreFull
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The store is full, and intake has stopped."}
      - {alertname: StoryForestStoreFull, eval_time: 45m, exp_alerts: []}

  - name: a step that has vanished, and one that is not ready
    interval: 1m
    input_series:
      - {series: storyforest_uses_kafka, values: 1x20}
      - {series: 'storyforest_ready{role="analyse"}', values: 1 1 stale}
      - {series: 'storyforest_ready{role="cluster"}', values: 0x20}
      - {series: 'storyforest_ready{role="serve"}', values: 1x20}
      - {series: 'storyforest_waiting{cause="store"}', values: 1x20}
    alert_rule_test:
      - {alertname: StoryForestDown, eval_time: 3m, exp_alerts: []}
      - alertname: StoryForestDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, role: analyse}
            exp_annotations: {summary: No analyse process is ready.}
          - exp_labels: {severity: critical, role: cluster}
            exp_annotations: {summary: No cluster process is ready.}
      - alertname: StoryForestWaiting
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, cause: store}
            exp_annotations: {summary: "A process is waiting: store is away."}

  - name: a store that fills
    interval: 1m
    input_series:
      - {series: storyforest_store_bytes, values: 900x60}
      - {series: storyforest_store_limit_bytes, values: 1000x60}
      - {series: 'storyforest_waiting{cause="full"}', values: 0x19 1x40}
      - {series: 'storyforest_lag_messages{step="cluster"}', values: 0x19 6000x40}
      - {series: 'storyforest_messages_in_total{step="cluster"}', values: 0+100x19 1900x40}
    alert_rule_test:
      - alertname: StoryForestStoreFilling
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The store is 90% full.}
      - alertname: StoryForestStoreFull
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "The store is full, and intake has stopped."}
      - alertname: StoryForestStalled
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: critical, step: cluster}
            exp_annotations: {summary: "Messages await the cluster step, and it takes none."}
      - alertname: StoryForestLagging
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, step: cluster}
            exp_annotations: {summary: The cluster step is 6000 messages behind.}

  - name: late, bad and lost messages
    interval: 1m
    input_series:
      - {series: 'storyforest_queryable_seconds_bucket{le="60"}', values: 0+50x90}
      - {series: 'storyforest_queryable_seconds_bucket{le="300"}', values: 0+100x90}
      - {series: 'storyforest_queryable_seconds_bucket{le="+Inf"}', values: 0+100x90}
      - {series: 'storyforest_messages_in_total{step="analyse"}', values: 0+100x90}
      - {series: 'storyforest_rejected_total{step="analyse"}', values: 0+20x90}
      - {series: 'storyforest_skipped_messages_total{step="analyse"}', values: 0x9 7x80}
      - {series: 'storyforest_skipped_messages_total{step="cluster"}', values: _x10 7x80}
    alert_rule_test:
      - alertname: StoryForestSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Articles take more than a minute to become queryable.}
      - alertname: StoryForestRejecting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, step: analyse}
            exp_annotations: {summary: The analyse step rejects more than 5% of its messages.}
      - alertname: StoryForestMessagesLost
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, step: analyse}
            exp_annotations: {summary: Kafka deleted messages before the analyse step had read them.}
          - exp_labels: {severity: critical, step: cluster}
            exp_annotations: {summary: Kafka deleted messages before the cluster step had read them.}
      - {alertname: StoryForestMessagesLost, eval_time: 85m, exp_alerts: []}
