# SPDX-License-Identifier: BSD-2-Clause
# Alerts for `cacheblame serve`, on top of rules.yml. The thresholds are a start, to be tuned.
groups:
  - name: cacheblame.alerts
    rules:
      - alert: CacheblameNoisyNeighbour
        # Only with evidence, and only for a victim that misses enough to matter.
        expr: |
          sum without (bound, evictor) (label_replace(
            cacheblame_evictor_caused_ratio{evidence="observed", bound="low"} > 0.2
            and on (job, instance, event, victim)
                label_replace(cgroup:cacheblame_events:rate5m > 100000, "victim", "$1", "cgroup", "(.*)"),
            "cgroup", "$1", "evictor", "(.*)"))
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.cgroup }} was observed to cause over a fifth of {{ $labels.victim }}'s {{ $labels.event }}"

      - alert: CacheblameHighReload
        expr: |
          cgroup:cacheblame_reload_suffered:ratio_rate5m{cgroup=~"/.*"} > 0.5
          and cgroup:cacheblame_reload_suffered:rate5m > 100000
          and on (job, instance, event) cacheblame_event_info{level!=""}
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "over half of {{ $labels.cgroup }}'s {{ $labels.event }} come after waking: refill or new work"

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
