# SPDX-License-Identifier: BSD-2-Clause
# promtool test rules tools/prometheus/tests.yml
rule_files: [rules.yml, alerts.yml]
evaluation_interval: 1m
group_eval_order: [cacheblame.rules, cacheblame.alerts]

tests:
  - name: counts add up by container, pod and unit, and make a ratio with their accesses
    interval: 1m
    input_series:
      - {series: 'cacheblame_events_total{cgroup="/p/a",event="miss"}', values: 0+60x10}
      - {series: 'cacheblame_events_total{cgroup="/p/a",event="access"}', values: 0+240x10}
      - {series: 'cacheblame_events_total{cgroup="/p/a/init",event="miss"}', values: 0+120x10}
      - {series: 'cacheblame_events_total{cgroup="/p/b",event="miss"}', values: 0+240x10}
      - {series: 'cacheblame_event_info{event="miss",subset_of="access"}', values: 1x10}
      - {series: 'cacheblame_cgroup_info{cgroup="/p/a",container_id="a",pod_uid="p"}', values: 1x10}
      - {series: 'cacheblame_cgroup_info{cgroup="/p/a/init",container_id="a",pod_uid="p"}', values: 1x10}
      - {series: 'cacheblame_cgroup_info{cgroup="/p/b",unit="b.scope",pod_uid="p"}', values: 1x10}
    promql_expr_test:
      - expr: container:cacheblame_events:rate5m{event="miss"} + 0
        eval_time: 10m
        exp_samples: [{labels: '{container_id="a",pod_uid="p",event="miss"}', value: 3}]
      - expr: pod:cacheblame_events:rate5m{event="miss"} + 0
        eval_time: 10m
        exp_samples: [{labels: '{pod_uid="p",event="miss"}', value: 7}]
      - expr: unit:cacheblame_events:rate5m + 0
        eval_time: 10m
        exp_samples: [{labels: '{unit="b.scope",event="miss"}', value: 4}]
      - expr: cgroup:cacheblame_miss:ratio_rate5m + 0
        eval_time: 10m
        exp_samples: [{labels: '{cgroup="/p/a",event="miss"}', value: 0.25}]

  # Of 1,000,000 misses a second, half are sampled. The victim's 400,000 less 100,000 are reload.
  - name: reload is the difference of the summed counters, scaled to the exact count
    interval: 1m
    input_series:
      - {series: 'cacheblame_event_info{event="miss",level="LLC"}', values: 1x30}
      - {series: 'cacheblame_events_total{cgroup="/victim",event="miss"}', values: 0+48000000x30}
      - {series: 'cacheblame_events_total{cgroup="/calm",event="miss"}', values: 0+12000000x30}
      - {series: 'cacheblame_sampled_events_total{event="miss"}', values: 0+30000000x30}
      - {series: 'cacheblame_reload_sampled_total{cgroup="/victim",event="miss",state="estimate"}', values: 0+18000000x30}
      - {series: 'cacheblame_reload_sampled_total{cgroup="/victim",event="miss",state="unknown"}', values: 0+6000000x30}
      - {series: 'cacheblame_reload_suffered_misses_total{cgroup="/victim",event="miss",cause="slept"}', values: 0+24000000x30}
      - {series: 'cacheblame_reload_suffered_baseline_total{cgroup="/victim",event="miss",cause="slept"}', values: 0+3000000x30}
      - {series: 'cacheblame_reload_suffered_misses_total{cgroup="/victim",event="miss",cause="preempted"}', values: 0x30}
      - {series: 'cacheblame_reload_suffered_baseline_total{cgroup="/victim",event="miss",cause="preempted"}', values: 0+3000000x30}
      - {series: 'cacheblame_reload_suffered_misses_total{cgroup="/calm",event="miss",cause="slept"}', values: 0+600x30}
      - {series: 'cacheblame_reload_suffered_baseline_total{cgroup="/calm",event="miss",cause="slept"}', values: 0+660x30}
      - {series: 'cacheblame_reload_caused_misses_total{cgroup="/noisy",event="miss",victim="others"}', values: 0+12000000x30}
      - {series: 'cacheblame_reload_caused_baseline_total{cgroup="/noisy",event="miss",victim="others"}', values: 0+3000000x30}
      - {series: 'cacheblame_reload_caused_misses_total{cgroup="/victim",event="miss",victim="self"}', values: 0+12000000x30}
      - {series: 'cacheblame_reload_caused_baseline_total{cgroup="/victim",event="miss",victim="self"}', values: 0+3000000x30}
    promql_expr_test:
      - expr: round(cgroup:cacheblame_reload_suffered:rate5m)
        eval_time: 10m
        exp_samples:
          - {labels: '{cgroup="/victim",event="miss"}', value: 600000}
          - {labels: '{cgroup="/calm",event="miss"}', value: 0}
      - expr: round(cgroup:cacheblame_reload_caused:rate5m)
        eval_time: 10m
        exp_samples: [{labels: '{cgroup="/noisy",event="miss"}', value: 300000}]
      - expr: cgroup:cacheblame_reload_estimated:ratio_rate5m + 0
        eval_time: 10m
        exp_samples: [{labels: '{cgroup="/victim",event="miss"}', value: 0.75}]
    alert_rule_test:
      - {alertname: CacheblameNoisyNeighbour, eval_time: 25m, exp_alerts: []}
      - alertname: CacheblameHighReload
        eval_time: 25m
        exp_alerts:
          - exp_labels: {cgroup: /victim, event: miss, severity: info}
            exp_annotations: {summary: "over half of /victim's miss come after waking: refill or new work"}

  - name: a neighbour is noisy only on evidence, and against a victim that misses much
    interval: 1m
    input_series:
      - {series: 'cacheblame_events_total{cgroup="/web",event="miss"}', values: 0+48000000x30}
      - {series: 'cacheblame_events_total{cgroup="/cron",event="miss"}', values: 0+600x30}
      - {series: 'cacheblame_evictor_info{victim="/web",victim_name="/web",evictor="/steady",evictor_name="/steady",event="miss",evidence="possible"}', values: 1x30}
      - {series: 'cacheblame_evictor_caused_ratio{victim="/web",victim_name="/web",evictor="/batch",evictor_name="/batch",event="miss",evidence="observed",bound="low"}', values: 0.6x30}
      - {series: 'cacheblame_evictor_caused_ratio{victim="/web",victim_name="/web",evictor="/small",evictor_name="/small",event="miss",evidence="observed",bound="low"}', values: 0.1x30}
      - {series: 'cacheblame_evictor_caused_ratio{victim="/web",victim_name="/web",evictor="/small",evictor_name="/small",event="miss",evidence="observed",bound="high"}', values: 0.3x30}
      - {series: 'cacheblame_evictor_caused_ratio{victim="/cron",victim_name="/cron",evictor="/batch",evictor_name="/batch",event="miss",evidence="observed",bound="low"}', values: 0.6x30}
    alert_rule_test:
      - {alertname: CacheblameNoisyNeighbour, eval_time: 10m, exp_alerts: []}
      - alertname: CacheblameNoisyNeighbour
        eval_time: 25m
        exp_alerts:
          - exp_labels: {cgroup: /batch, victim: /web, evidence: observed, event: miss, severity: info}
            exp_annotations: {summary: "/batch was observed to cause over a fifth of /web's miss"}

  - name: the tool's own troubles raise alerts, on the instance that has them
    interval: 1m
    input_series:
      - {series: 'cacheblame_build_info{instance="good"}', values: 1x30}
      - {series: 'cacheblame_event_info{instance="good",event="miss",level="L2",presence="present"}', values: 1x30}
      - {series: 'cacheblame_event_up{instance="bad",event="miss"}', values: 0x30}
      - {series: 'cacheblame_event_covered_seconds_total{instance="bad",event="miss"}', values: 5x30}
      - {series: 'cacheblame_event_uncovered_seconds_total{instance="bad",event="miss"}', values: 0+60x30}
      - {series: 'cacheblame_cost_seconds_total{instance="bad",part="counting"}', values: 0+2x30}
      - {series: 'cacheblame_cost_seconds_total{instance="bad",part="server"}', values: 0+1x30}
      - {series: 'cacheblame_cpus{instance="bad"}', values: 4x30}
      - {series: 'cacheblame_cost_limit_ratio{instance="bad"}', values: 0.01x30}
      - {series: 'cacheblame_lost_total{instance="bad",kind="tasks"}', values: 0+1x30}
      - {series: 'cacheblame_on_cpu_seconds_total{instance="bad",cgroup="[other]"}', values: 0+1x30}
      - {series: 'cacheblame_profiles_total{instance="bad",destination="directory",result="failed"}', values: 0x10 1x20}
      - {series: 'cacheblame_event_up{instance="good",event="miss"}', values: 1x30}
      - {series: 'cacheblame_event_up{instance="good",event="unsupported"}', values: 0x30}
      - {series: 'cacheblame_event_covered_seconds_total{instance="good",event="miss"}', values: 0+60x30}
      - {series: 'cacheblame_event_uncovered_seconds_total{instance="good",event="miss"}', values: 0x30}
      - {series: 'cacheblame_cost_seconds_total{instance="good",part="counting"}', values: 0+2x30}
      - {series: 'cacheblame_cpus{instance="good"}', values: 4x30}
      - {series: 'cacheblame_cost_limit_ratio{instance="good"}', values: 0.01x30}
      - {series: 'cacheblame_lost_total{instance="good",kind="tasks"}', values: 7x30}
      - {series: 'cacheblame_on_cpu_seconds_total{instance="good",cgroup="[other]"}', values: 7x30}
      - {series: 'cacheblame_profiles_total{instance="good",destination="client",result="failed"}', values: 0+1x30}
    promql_expr_test:
      - expr: count by (instance, alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{instance="bad",alertname="CacheblameCountersStopped"}', value: 1}
          - {labels: '{instance="bad",alertname="CacheblameLowCoverage"}', value: 1}
          - {labels: '{instance="bad",alertname="CacheblameOverBudget"}', value: 1}
          - {labels: '{instance="bad",alertname="CacheblameTooManyTasks"}', value: 1}
          - {labels: '{instance="bad",alertname="CacheblameTooManyCgroups"}', value: 1}
          - {labels: '{instance="bad",alertname="CacheblameProfilesFailing"}', value: 1}
