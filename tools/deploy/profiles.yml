# SPDX-License-Identifier: BSD-2-Clause
# A patch to daemonset.yml that turns profiles on. They show every pod's stacks to whoever has the token.
spec:
  template:
    spec:
      containers:
        - name: cacheblame
          args: [serve, --listen, ":9477", --pod-logs, /host/log, --pprof-token-file, /etc/cacheblame/token]
          securityContext:
            capabilities:
              add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE, SYSLOG, IPC_LOCK]
          volumeMounts:
            - {name: token, mountPath: /etc/cacheblame, readOnly: true}
      volumes:
        - {name: token, secret: {secretName: cacheblame, defaultMode: 0440}}
