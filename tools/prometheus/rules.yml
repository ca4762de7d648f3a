# SPDX-License-Identifier: BSD-2-Clause
# Recording rules for `cacheblame serve`. docs/deploy.md explains them.
groups:
  - name: cacheblame.rules
    rules:
      - record: cgroup:cacheblame_events:rate5m
        expr: rate(cacheblame_events_total[5m])

      # Where Prometheus labels the target with the exporter's own pod, ours become `exported_`.
      # A cgroup keeps its last names for as long as it has a rate, even after its series has gone.
      - record: cgroup:cacheblame_names:info
        expr: |
          group by (job, instance, cgroup, container_id, runtime, pod_uid, qos_class, namespace, pod, container) (
            label_replace(label_replace(label_replace(
              cacheblame_cgroup_info and on (job, instance, namespace, pod)
                (cacheblame_build_info{namespace!=""} or cacheblame_build_info{pod!=""}),
              "namespace", "$1", "exported_namespace", "(.*)"),
              "pod", "$1", "exported_pod", "(.*)"),
              "container", "$1", "exported_container", "(.*)")
            or on (job, instance, cgroup) cacheblame_cgroup_info
            or on (job, instance, cgroup)
              (cgroup:cacheblame_names:info and on (job, instance, cgroup) cgroup:cacheblame_events:rate5m))

      - record: container:cacheblame_events:rate5m
        expr: |
          sum by (job, instance, event, container_id, runtime, pod_uid, namespace, pod, container) (
            cgroup:cacheblame_events:rate5m
            * on (job, instance, cgroup) group_left (container_id, runtime, pod_uid, namespace, pod, container)
            cgroup:cacheblame_names:info{container_id!=""})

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

      - record: pod:cacheblame_events:rate5m
        expr: |
          sum by (job, instance, event, pod_uid, qos_class, namespace, pod) (
            cgroup:cacheblame_events:rate5m
            * on (job, instance, cgroup) group_left (pod_uid, qos_class, namespace, pod)
            cgroup:cacheblame_names:info{pod_uid!=""})

      - record: pod:cacheblame_reload_suffered:rate5m
        expr: |
          sum by (job, instance, event, pod_uid, qos_class, namespace, pod) (
            cgroup:cacheblame_reload_suffered:rate5m
            * on (job, instance, cgroup) group_left (pod_uid, qos_class, namespace, pod)
            cgroup:cacheblame_names:info{pod_uid!=""})

      - record: pod:cacheblame_on_cpu:rate5m
        expr: |
          sum by (job, instance, pod_uid, qos_class, namespace, pod) (
            rate(cacheblame_on_cpu_seconds_total[5m])
            * on (job, instance, cgroup) group_left (pod_uid, qos_class, namespace, pod)
            cgroup:cacheblame_names:info{pod_uid!=""})

      - record: pod:cacheblame_runqueue:rate5m
        expr: |
          sum by (job, instance, pod_uid, qos_class, namespace, pod) (
            rate(cacheblame_runqueue_seconds_total[5m])
            * on (job, instance, cgroup) group_left (pod_uid, qos_class, namespace, pod)
            cgroup:cacheblame_names:info{pod_uid!=""})

      - record: pod:cacheblame_miss:ratio_rate5m
        expr: |
          sum without (subset_of) (
            pod:cacheblame_events:rate5m
            * on (job, instance, event) group_left (subset_of) cacheblame_event_info{subset_of!=""}
            / on (job, instance, pod_uid, subset_of) group_left ()
            label_replace(pod:cacheblame_events:rate5m > 0, "subset_of", "$1", "event", "(.*)"))

      - record: namespace:cacheblame_events:rate5m
        expr: sum by (job, event, namespace) (pod:cacheblame_events:rate5m{namespace!=""})

      - record: namespace:cacheblame_on_cpu:rate5m
        expr: sum by (job, namespace) (pod:cacheblame_on_cpu:rate5m{namespace!=""})

      - record: namespace:cacheblame_runqueue:rate5m
        expr: sum by (job, namespace) (pod:cacheblame_runqueue:rate5m{namespace!=""})

      # Seconds in each second that a pod, or a cgroup outside any, loses to another. The `unless`
      # leaves out what a pod does to itself. Every event of a pair tells of the same lost time.
      # A neighbour that is only `possible` has no figure, and so no series.
      - record: pair:cacheblame_lost:ratio
        labels: {through: cache}
        expr: |
          sum by (job, instance, victim_name, victim_namespace, neighbour_name, neighbour_namespace) (
            label_replace(label_replace(
              max without (event, evidence) (
                (cacheblame_evictor_cost_ratio{evidence="observed"}
                 or 0 * cacheblame_evictor_cost_ratio{evidence="not-seen"})
                unless label_replace(cacheblame_evictor_cost_ratio, "evictor_name", "$1", "victim_name", "(.*)")),
              "neighbour_name", "$1", "evictor_name", "(.*)"),
              "neighbour_namespace", "$1", "evictor_namespace", "(.*)"))

      - record: pair:cacheblame_lost:ratio
        labels: {through: cpu}
        expr: |
          sum by (job, instance, victim_name, victim_namespace, neighbour_name, neighbour_namespace) (
            label_replace(label_replace(
              cacheblame_delay_ratio{holder!="[idle]"}
              unless label_replace(cacheblame_delay_ratio, "holder_name", "$1", "victim_name", "(.*)"),
              "neighbour_name", "$1", "holder_name", "(.*)"),
              "neighbour_namespace", "$1", "holder_namespace", "(.*)"))

      - record: namespace:cacheblame_lost:ratio
        expr: |
          sum by (job, through, victim_namespace, neighbour_namespace) (
            pair:cacheblame_lost:ratio{victim_namespace!=""})
