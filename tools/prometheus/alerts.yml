# SPDX-License-Identifier: BSD-2-Clause
# Alerts for `cacheblame serve`, on top of rules.yml. The thresholds are a start, to be tuned.
groups:
  - name: cacheblame.alerts
    rules:
      # A pod goes by NAMESPACE/POD in these three, and `namespace` is the victim's, for routing.
      - alert: CacheblameNoisyNeighbour
        # Only with evidence, and only for a victim that misses enough to matter.
        expr: |
          max by (job, instance, event, evidence, cgroup, victim, namespace) (
            label_replace(label_replace(label_replace(
              max by (job, instance, event, evidence, evictor_name, victim_name, victim_namespace) (
                cacheblame_evictor_caused_ratio{evidence="observed", bound="low"} > 0.2
                and on (job, instance, event, victim)
                    label_replace(cgroup:cacheblame_events:rate5m > 100000, "victim", "$1", "cgroup", "(.*)")),
              "cgroup", "$1", "evictor_name", "(.*)"),
              "victim", "$1", "victim_name", "(.*)"),
              "namespace", "$1", "victim_namespace", "(.*)"))
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.cgroup }} was observed to cause over a fifth of {{ $labels.victim }}'s {{ $labels.event }}"

      - alert: CacheblameCPUNeighbour
        # A bracketed name is no neighbour, and nor is a victim's own CPU limit.
        expr: |
          sum without (through, victim_namespace, neighbour_namespace) (label_replace(
            pair:cacheblame_lost:ratio{through="cpu", victim_name!~"\\[.*", neighbour_name!~"\\[.*"} > 0.25,
            "namespace", "$1", "victim_namespace", "(.*)"))
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.victim_name }} waits over 250 ms a second for CPUs that {{ $labels.neighbour_name }} holds"

      - alert: CacheblameHighReload
        expr: |
          max by (job, instance, event, cgroup, namespace) (label_replace(label_join(label_join(
            (cgroup:cacheblame_reload_suffered:ratio_rate5m{cgroup=~"/.*"} > 0.5
             and cgroup:cacheblame_reload_suffered:rate5m > 100000
             and on (job, instance, event) cacheblame_event_info{level!=""})
            * on (job, instance, cgroup) group_left (namespace, pod)
              (cgroup:cacheblame_names:info or on (job, instance, cgroup)
               group by (job, instance, cgroup) (cgroup:cacheblame_events:rate5m)),
            "path", "", "cgroup"), "name", "/", "namespace", "pod"), "cgroup", "$1", "name", "(.+/.+)"))
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "over half of {{ $labels.cgroup }}'s {{ $labels.event }} come after waking: refill or new work"

      - alert: CacheblameDown
        # By the job's name, or because the target was one within the last day.
        expr: |
          up{job=~".*cacheblame.*"} == 0
          or up == 0 and on (job, instance) present_over_time(cacheblame_build_info[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "cacheblame on {{ $labels.instance }} does not answer; its log says why"

      - alert: CacheblameAbsent
        expr: absent(cacheblame_build_info)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "no cacheblame is being scraped; check that it runs, and that Prometheus selects it"

      - alert: CacheblameNoPMU
        expr: |
          group by (job, instance) (cacheblame_build_info)
          unless on (job, instance) cacheblame_event_info{level!="", presence="present"}
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} counts no cache event, so only waits for a CPU are blamed there; cacheblame doctor says why"

      - alert: CacheblamePodsUnnamed
        expr: |
          group by (job, instance) (cgroup:cacheblame_names:info{pod_uid!=""})
          unless on (job, instance) cgroup:cacheblame_names:info{pod!=""}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "no pod on {{ $labels.instance }} has a name, so no namespace counts them; check --pod-logs and its mounts"

      - alert: CacheblameCountersStopped
        # An event that never had a counter has no coverage series, and does not count as stopped.
        expr: cacheblame_event_up == 0 and cacheblame_event_covered_seconds_total
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.event }} is no longer counted; /healthz says why"

      - alert: CacheblameLowCoverage
        expr: instance:cacheblame_coverage:ratio_rate5m < 0.5
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.event }} has a counter less than half of the time, so its figures are mostly scaled"

      - alert: CacheblameOverBudget
        expr: instance:cacheblame_cost:ratio_rate5m > cacheblame_cost_limit_ratio
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "cacheblame costs more than --max-overhead; its log names the cheaper mode"

      - alert: CacheblameTooManyTasks
        expr: rate(cacheblame_lost_total{kind="tasks"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "some tasks are counted under [overflow]; raise --max-tasks"

      - alert: CacheblameTooManyCgroups
        expr: rate(cacheblame_on_cpu_seconds_total{cgroup="[other]"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "some cgroups are counted under [other]; raise --max-cgroups or lower --max-depth"

      - alert: CacheblameProfilesFailing
        expr: |
          increase(cacheblame_profiles_total{destination="directory", result="failed"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "profiles are not being written; the log says why"
