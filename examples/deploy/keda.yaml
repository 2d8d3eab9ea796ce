# Scales the Deployment "billing" to as many pods as its consumer group needs members.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: billing
spec:
  scaleTargetRef:
    name: billing
  # A group without members has no speed to measure.
  minReplicaCount: 1
  maxReplicaCount: 24
  # There is no "fallback", so the pods stay as they are while the query fails.
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each change is a rebalance. Grow in one step, and shrink only once fewer have been enough for ten minutes.
        scaleUp:
          stabilizationWindowSeconds: 0
          policies:
            - { type: Pods, value: 24, periodSeconds: 60 }
        scaleDown:
          stabilizationWindowSeconds: 600
  triggers:
    - type: prometheus
      # The pods are the query's value divided by the threshold.
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        # If several clusters have a group of this name, add cluster="NAME".
        query: max(kafka_rebalance_members_needed{group="billing"})
        # The members in one pod.
        threshold: "1"
        # By default KEDA reads a missing metric as 0, and would scale down whenever monitor is away.
        ignoreNullValues: "false"
