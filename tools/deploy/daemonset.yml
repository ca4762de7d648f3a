# SPDX-License-Identifier: BSD-2-Clause
# `cacheblame serve` on every node, for metrics alone. docs/deploy.md explains it.
apiVersion: v1
kind: Namespace
metadata:
  name: cacheblame
  labels:
    # No lower level admits the host's PID namespace, its folders or these capabilities.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cacheblame
  namespace: cacheblame
  labels: {app.kubernetes.io/name: cacheblame}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: cacheblame}
  updateStrategy:
    # No surge: two on one node would compete for its counters.
    rollingUpdate: {maxUnavailable: 10%, maxSurge: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cacheblame}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      # It never talks to the API server or to the runtime.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Reload is worked out for each process, and those outside its namespace have no ids.
      hostPID: true
      containers:
        - name: cacheblame
          image: cacheblame
          args: [serve, --listen, ":9477", --pod-logs, /host/log]
          ports: [{name: metrics, containerPort: 9477}]
          securityContext:
            # Kubernetes gives added capabilities to root alone.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
              # Add SYS_ADMIN for CRI-O, and where kernel.perf_event_paranoid is above 2.
              add: [BPF, PERFMON]
          resources:
            # No limit on CPU: --max-overhead bounds it, and throttling would lose samples.
            requests: {cpu: 20m, memory: 128Mi}
            limits: {memory: 512Mi}
          # Not /healthz: a restart brings no counter back, and would reset every series.
          startupProbe:
            httpGet: {path: /, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            # Only listed, for the names of pods and containers.
            - {name: pods, mountPath: /host/log/pods, readOnly: true}
            - {name: containers, mountPath: /host/log/containers, readOnly: true}
      volumes:
        - {name: cgroups, hostPath: {path: /sys/fs/cgroup, type: Directory}}
        - {name: pods, hostPath: {path: /var/log/pods, type: Directory}}
        - {name: containers, hostPath: {path: /var/log/containers, type: Directory}}
