# SPDX-License-Identifier: BSD-2-Clause
# Has the Prometheus Operator scrape daemonset.yml.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: cacheblame
  namespace: cacheblame
  labels: {app.kubernetes.io/name: cacheblame}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {app.kubernetes.io/name: cacheblame}
  podMetricsEndpoints:
    - port: metrics
      interval: 30s
      relabelings:
        # These would name the exporter's own pod, in place of the pods that it measures.
        # honorLabels is no cure: whatever is not in a pod would still get the exporter's names.
        - {action: labeldrop, regex: namespace|pod|container|endpoint}
        # A node's series then go on when its exporter is replaced.
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
