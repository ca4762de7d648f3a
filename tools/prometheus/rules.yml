# SPDX-License-Identifier: BSD-2-Clause
# Recording rules for `cacheblame serve`. docs/serve.md explains them.
groups:
  - name: cacheblame.rules
    rules:
      - record: cgroup:cacheblame_events:rate5m
        expr: rate(cacheblame_events_total[5m])

      - record: container:cacheblame_events:rate5m
        expr: |
          sum by (job, instance, event, container_id, runtime, pod_uid) (
            cgroup:cacheblame_events:rate5m
            * on (job, instance, cgroup) group_left (container_id, runtime, pod_uid)
            cacheblame_cgroup_info{container_id!=""})

      - record: pod:cacheblame_events:rate5m
        expr: |
          sum by (job, instance, event, pod_uid, qos_class) (
            cgroup:cacheblame_events:rate5m
            * on (job, instance, cgroup) group_left (pod_uid, qos_class)
            cacheblame_cgroup_info{pod_uid!=""})

      - record: unit:cacheblame_events:rate5m
        expr: |
          sum by (job, instance, event, unit) (
            cgroup:cacheblame_events:rate5m
            * on (job, instance, cgroup) group_left (unit)
            cacheblame_cgroup_info{unit!=""})

      # Only where the misses are a part of the accesses, which `subset_of` then names.
      - record: cgroup:cacheblame_miss:ratio_rate5m
        expr: |
          sum without (subset_of) (
            cgroup:cacheblame_events:rate5m
            * on (job, instance, event) group_left (subset_of) cacheblame_event_info{subset_of!=""}
            / on (job, instance, cgroup, subset_of) group_left ()
            label_replace(cgroup:cacheblame_events:rate5m > 0, "subset_of", "$1", "event", "(.*)"))

      # Counted events for each sampled one. Above 1 when sampling rested for a profile.
      - record: instance:cacheblame_sampling:scale5m
        expr: |
          sum without (cgroup) (cgroup:cacheblame_events:rate5m)
          / (rate(cacheblame_sampled_events_total[5m]) > 0)

      # The counters are subtracted after they are summed, and only the result is kept from going
      # below zero. A cgroup whose reload is unknown has no counters, and so no result.
      - record: cgroup:cacheblame_reload_suffered:rate5m
        expr: |
          clamp_min(sum without (cause) (
            rate(cacheblame_reload_suffered_misses_total[5m])
            - rate(cacheblame_reload_suffered_baseline_total[5m])), 0)
          * ignoring (cgroup) group_left () instance:cacheblame_sampling:scale5m

      - record: cgroup:cacheblame_reload_caused:rate5m
        expr: |
          clamp_min(sum without (victim) (
            rate(cacheblame_reload_caused_misses_total{victim="others"}[5m])
            - rate(cacheblame_reload_caused_baseline_total{victim="others"}[5m])), 0)
          * ignoring (cgroup) group_left () instance:cacheblame_sampling:scale5m

      - record: cgroup:cacheblame_reload_suffered:ratio_rate5m
        expr: cgroup:cacheblame_reload_suffered:rate5m / (cgroup:cacheblame_events:rate5m > 0)

      # The share of the sampled misses behind those figures whose reload is a full estimate.
      - record: cgroup:cacheblame_reload_estimated:ratio_rate5m
        expr: |
          sum without (state) (rate(cacheblame_reload_sampled_total{state="estimate"}[5m]))
          / (sum without (state) (rate(cacheblame_reload_sampled_total[5m])) > 0)

      - record: instance:cacheblame_coverage:ratio_rate5m
        expr: |
          rate(cacheblame_event_covered_seconds_total[5m])
          / (rate(cacheblame_event_covered_seconds_total[5m])
             + rate(cacheblame_event_uncovered_seconds_total[5m]) > 0)

      - record: instance:cacheblame_cost:ratio_rate5m
        expr: sum without (part) (rate(cacheblame_cost_seconds_total[5m])) / cacheblame_cpus
