# Prometheus alerting rules for kafka-rebalance monitor. Scrape it under the job name kafka-rebalance.
# Monitors with the same cluster label, or with none, count as replicas. docs/deploy.md describes each rule.
groups:
  - name: kafka-rebalance
    rules:
      # A finding that is missing has closed only if a monitor says so. Until then this rule repeats its own last
      # result, for up to an hour. The three "unless" lines are who can say so:
      # 1. The same monitor, once it has judged the cluster's groups.
      # 2. Another monitor that knows the group's status.
      # 3. Any monitor of the cluster, if the first is no longer a target.
      - record: kafka_rebalance:finding:held
        expr: |
          kafka_rebalance_finding == 1
          or (
            kafka_rebalance:finding:held and last_over_time(kafka_rebalance_finding[1h])
            unless on (job, instance, cluster) kafka_rebalance_last_poll_timestamp_seconds > 0
            unless on (job, cluster, group) (
              kafka_rebalance_group_status{status!="unknown"} == 1
              and on (job, instance, cluster) kafka_rebalance_last_poll_timestamp_seconds > 0
            )
            unless (
              (kafka_rebalance:finding:held unless on (job, instance) up)
              and on (job, cluster) kafka_rebalance_last_poll_timestamp_seconds > 0
            )
          )

      # monitor opens a finding only once it has lasted, so this needs no "for".
      - alert: KafkaGroupError
        expr: max by (job, cluster, group, code, severity) (kafka_rebalance:finding:held{severity="error"})
        labels:
          urgency: page
        annotations:
          summary: &finding >-
            {{ with $labels.group }}Consumer group {{ . }}{{ else }}The cluster{{ end }}
            {{- with $labels.cluster }} ({{ . }}){{ end }}: {{ $labels.code }}
          description: "monitor's page has the cause and the fix. So does: kafka-rebalance doctor --group GROUP"

      - alert: KafkaGroupWarning
        expr: max by (job, cluster, group, code, severity) (kafka_rebalance:finding:held{severity="warning"})
        for: 15m
        labels:
          urgency: ticket
        annotations:
          summary: *finding

      # The timestamp is 0 after a start, so "for" is also how long a start may take.
      # The range is shorter than "for", which leaves a dead monitor to KafkaMonitorDown.
      # The last part keeps the alert firing, for up to an hour, while no monitor reports on the cluster.
      - alert: KafkaMonitorCannotSeeCluster
        expr: |
          time() - (
            min by (job, cluster) (last_over_time(kafka_rebalance_last_poll_timestamp_seconds[3m]) and on (job, instance) up)
            or max by (job, cluster) (last_over_time(kafka_rebalance_last_poll_timestamp_seconds[3m]))
          ) > 60
          or (
            max by (job, cluster) (ALERTS{alertname="KafkaMonitorCannotSeeCluster", alertstate="firing"})
            and on (job, cluster) last_over_time(kafka_rebalance_last_poll_timestamp_seconds[1h])
            unless on (job, cluster) kafka_rebalance_last_poll_timestamp_seconds
          )
        for: 4m
        labels:
          urgency: page
        annotations:
          summary: >-
            kafka-rebalance monitor cannot read the cluster{{ with $labels.cluster }} {{ . }}{{ end }},
            so no group's status is known.

      # A target does not answer, or there is no target, or one cluster's monitor is no longer among the targets.
      - alert: KafkaMonitorDown
        expr: |
          up{job="kafka-rebalance"} == 0
          or absent(up{job="kafka-rebalance"})
          or (
            max by (job, cluster) (last_over_time(kafka_rebalance_last_poll_timestamp_seconds[1h]) unless on (job, instance) up)
            unless on (job, cluster) (last_over_time(kafka_rebalance_last_poll_timestamp_seconds[1h]) and on (job, instance) up)
            and on (job) up
          )
        for: 5m
        labels:
          urgency: page
        annotations:
          summary: >-
            kafka-rebalance monitor{{ with $labels.instance }} at {{ . }}{{ end }}{{ with $labels.cluster }} for {{ . }}{{ end }}
            is not running, or cannot be scraped.

      # "for" is longer than the range, so a failure that the next try mends does not alert.
      - alert: KafkaMonitorCannotNotify
        expr: sum by (job, receiver, format) (increase(kafka_rebalance_notification_failures_total[10m])) > 0
        for: 15m
        labels:
          urgency: page
        annotations:
          summary: "kafka-rebalance monitor keeps failing to deliver alerts to receiver {{ $labels.receiver }} ({{ $labels.format }})."

      - alert: KafkaMonitorDroppedAlerts
        expr: sum by (job, receiver, format) (increase(kafka_rebalance_notifications_dropped_total[1h])) > 0
        labels:
          urgency: ticket
        annotations:
          summary: "kafka-rebalance monitor gave up on alerts for receiver {{ $labels.receiver }} ({{ $labels.format }})."
