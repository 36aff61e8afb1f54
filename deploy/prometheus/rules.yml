# docs/operations.md says what to do about each alert. None depends on the names of the scrape jobs.
groups:
  - name: storyforest
    rules:
      # A server without Kafka needs no workers.
      - alert: StoryForestDown
        expr: >-
          (absent(storyforest_ready{role="analyse"}) or absent(storyforest_ready{role="cluster"}))
          and on () max(storyforest_uses_kafka) == 1
          or absent(storyforest_ready{role="serve"})
          or max by (role) (storyforest_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No {{ $labels.role }} process is ready."}

      - alert: StoryForestWaiting
        expr: max by (cause) (storyforest_waiting{cause=~"kafka|store"}) == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "A process is waiting: {{ $labels.cause }} is away."}

      # A worker waits for room. A server without Kafka refuses articles instead.
      - alert: StoryForestStoreFull
        expr: >-
          max(storyforest_waiting{cause="full"}) == 1
          or sum(increase(storyforest_http_seconds_count{status="507"}[5m])) > 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The store is full, and intake has stopped."}

      - alert: StoryForestStoreFilling
        expr: max(storyforest_store_bytes) / max(storyforest_store_limit_bytes > 0) > 0.8
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The store is {{ $value | humanizePercentage }} full."}

      - alert: StoryForestStalled
        expr: >-
          max by (step) (storyforest_lag_messages) > 0
          unless sum by (step) (rate(storyforest_messages_in_total[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Messages await the {{ $labels.step }} step, and it takes none."}

      - alert: StoryForestLagging
        expr: max by (step) (storyforest_lag_messages) > 5000
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.step }} step is {{ $value }} messages behind."}

      - alert: StoryForestSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(storyforest_queryable_seconds_bucket[10m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Articles take more than a minute to become queryable."}

      - alert: StoryForestRejecting
        expr: >-
          sum by (step) (increase(storyforest_rejected_total[15m]))
          > 10 + 0.05 * sum by (step) (increase(storyforest_messages_in_total[15m]))
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.step }} step rejects more than 5% of its messages."}

      # A worker finds the loss as it starts, so its first sample can already hold the count.
      - alert: StoryForestMessagesLost
        expr: >-
          sum by (step) (increase(storyforest_skipped_messages_total[1h])) > 0
          or sum by (step) (
          storyforest_skipped_messages_total unless storyforest_skipped_messages_total offset 10m) > 0
        labels: {severity: critical}
        annotations: {summary: "Kafka deleted messages before the {{ $labels.step }} step had read them."}
