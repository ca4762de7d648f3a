# SPDX-License-Identifier: BSD-2-Clause
# promtool test rules tools/prometheus/tests-pods.yml
rule_files: [rules.yml, alerts.yml]
evaluation_interval: 1m
group_eval_order: [cacheblame.rules, cacheblame.alerts]

tests:
  - name: pods have their own names, whatever labels their exporter's target has
    interval: 1m
    input_series:
      - {series: 'cacheblame_build_info{instance="plain"}', values: 1x10}
      - {series: 'cacheblame_events_total{instance="plain",cgroup="/a"}', values: 0+60x10}
      - {series: 'cacheblame_cgroup_info{instance="plain",cgroup="/a",pod_uid="a",namespace="shop",pod="a"}', values: 1x10}
      - {series: 'cacheblame_build_info{instance="exported",namespace="own",pod="own"}', values: 1x10}
      - {series: 'cacheblame_events_total{instance="exported",namespace="own",pod="own",cgroup="/b"}', values: 0+120x10}
      - series: 'cacheblame_cgroup_info{instance="exported",namespace="own",pod="own",cgroup="/b",pod_uid="b",exported_namespace="shop",exported_pod="b"}'
        values: 1x10
      - {series: 'cacheblame_build_info{instance="honoured",namespace="own",pod="own"}', values: 1x10}
      - {series: 'cacheblame_events_total{instance="honoured",namespace="own",pod="own",cgroup="/c"}', values: 0+240x10}
      - {series: 'cacheblame_cgroup_info{instance="honoured",cgroup="/c",pod_uid="c",namespace="shop",pod="c"}', values: 1x10}
      - {series: 'cacheblame_events_total{instance="honoured",namespace="own",pod="own",cgroup="/d"}', values: 0+480x10}
      - {series: 'cacheblame_cgroup_info{instance="honoured",cgroup="/d",pod_uid="d",namespace="own",pod="own"}', values: 1x10}
    promql_expr_test:
      - expr: sum by (namespace, pod) (pod:cacheblame_events:rate5m)
        eval_time: 10m
        exp_samples:
          - {labels: '{namespace="shop",pod="a"}', value: 1}
          - {labels: '{namespace="shop",pod="b"}', value: 2}
          - {labels: '{namespace="shop",pod="c"}', value: 4}
          - {labels: '{}', value: 8}
      - expr: namespace:cacheblame_events:rate5m + 0
        eval_time: 10m
        exp_samples: [{labels: '{namespace="shop"}', value: 7}]

  - name: a job keeps its last name while it has a rate, after its series have gone
    interval: 1m
    input_series:
      - {series: 'cacheblame_events_total{cgroup="/j"}', values: _ 0 600 600 stale}
      - {series: 'cacheblame_cgroup_info{cgroup="/j",pod_uid="j"}', values: _ 1 stale}
      - {series: 'cacheblame_cgroup_info{cgroup="/j",pod_uid="j",namespace="jobs",pod="etl"}', values: _ _ 1 1 stale}
    promql_expr_test:
      - expr: count by (namespace) (namespace:cacheblame_events:rate5m > 0)
        eval_time: 5m
        exp_samples: [{labels: '{namespace="jobs"}', value: 1}]
      - {expr: 'cgroup:cacheblame_names:info', eval_time: 10m, exp_samples: []}

  - name: lost time adds up over containers but not over events, and leaves a pod's own out
    interval: 1m
    input_series:
      - {series: 'cacheblame_evictor_cost_ratio{victim="/1",victim_name="a/web",victim_namespace="a",evictor_name="b/etl",evictor_namespace="b",evidence="observed",event="llc"}', values: 0.125x30}
      - {series: 'cacheblame_evictor_cost_ratio{victim="/1",victim_name="a/web",victim_namespace="a",evictor_name="b/etl",evictor_namespace="b",evidence="observed",event="l2"}', values: 0.12x30}
      - {series: 'cacheblame_evictor_cost_ratio{victim="/2",victim_name="a/web",victim_namespace="a",evictor_name="b/etl",evictor_namespace="b",evidence="observed",event="llc"}', values: 0.25x30}
      - {series: 'cacheblame_evictor_cost_ratio{victim="/1",victim_name="a/web",victim_namespace="a",evictor_name="b/calm",evictor_namespace="b",evidence="not-seen",event="llc"}', values: 0.01x30}
      - {series: 'cacheblame_evictor_cost_ratio{victim="/1",victim_name="a/web",victim_namespace="a",evictor_name="a/web",evictor_namespace="a",evidence="observed",event="llc"}', values: 0.5x30}
      - {series: 'cacheblame_delay_ratio{victim_name="a/web",victim_namespace="a",holder="/e",holder_name="b/etl",holder_namespace="b"}', values: 0.5x30}
      - {series: 'cacheblame_delay_ratio{victim_name="a/web",victim_namespace="a",holder="/c",holder_name="b/calm",holder_namespace="b"}', values: 0.125x30}
      - {series: 'cacheblame_delay_ratio{victim_name="a/web",victim_namespace="a",holder="/1",holder_name="a/web",holder_namespace="a"}', values: 2x30}
      - {series: 'cacheblame_delay_ratio{victim_name="a/web",victim_namespace="a",holder="[idle]",holder_name="[idle]"}', values: 1x30}
      - {series: 'cacheblame_delay_ratio{victim_name="a/web",victim_namespace="a",holder="[throttle]",holder_name="[throttle]"}', values: 1x30}
    promql_expr_test:
      - expr: sum by (neighbour_name, through) (pair:cacheblame_lost:ratio)
        eval_time: 5m
        exp_samples:
          - {labels: '{neighbour_name="b/etl",through="cache"}', value: 0.375}
          - {labels: '{neighbour_name="b/calm",through="cache"}', value: 0}
          - {labels: '{neighbour_name="b/etl",through="cpu"}', value: 0.5}
          - {labels: '{neighbour_name="b/calm",through="cpu"}', value: 0.125}
          - {labels: '{neighbour_name="[throttle]",through="cpu"}', value: 1}
      - expr: namespace:cacheblame_lost:ratio{neighbour_namespace="b"} + 0
        eval_time: 5m
        exp_samples:
          - {labels: '{victim_namespace="a",neighbour_namespace="b",through="cache"}', value: 0.375}
          - {labels: '{victim_namespace="a",neighbour_namespace="b",through="cpu"}', value: 0.625}
    alert_rule_test:
      - alertname: CacheblameCPUNeighbour
        eval_time: 25m
        exp_alerts:
          - exp_labels: {victim_name: a/web, neighbour_name: b/etl, namespace: a, severity: info}
            exp_annotations: {summary: "a/web waits over 250 ms a second for CPUs that b/etl holds"}

  - name: an alert names pods and no path, and lasts through a container's restart
    interval: 1m
    input_series:
      - {series: 'cacheblame_event_info{event="miss",level="LLC"}', values: 1x30}
      - {series: 'cacheblame_events_total{cgroup="/p/1",event="miss"}', values: 0+48000000x30}
      - {series: 'cacheblame_events_total{cgroup="/p/2",event="miss"}', values: 0+48000000x30}
      - {series: 'cacheblame_sampled_events_total{event="miss"}', values: 0+96000000x30}
      - {series: 'cacheblame_cgroup_info{cgroup="/p/1",pod_uid="p",namespace="shop",pod="web-0"}', values: 1x30}
      - {series: 'cacheblame_cgroup_info{cgroup="/p/2",pod_uid="p",namespace="shop",pod="web-0"}', values: 1x30}
      - {series: 'cacheblame_reload_suffered_misses_total{cgroup="/p/1",event="miss"}', values: 0+36000000x30}
      - {series: 'cacheblame_reload_suffered_baseline_total{cgroup="/p/1",event="miss"}', values: 0x30}
      - {series: 'cacheblame_reload_suffered_misses_total{cgroup="/p/2",event="miss"}', values: 0+36000000x30}
      - {series: 'cacheblame_reload_suffered_baseline_total{cgroup="/p/2",event="miss"}', values: 0x30}
      - series: 'cacheblame_evictor_caused_ratio{victim="/p/1",victim_name="shop/web-0",victim_namespace="shop",evictor="/q/old",evictor_name="jobs/etl",event="miss",evidence="observed",bound="low"}'
        values: 0.6x15 stale
      - series: 'cacheblame_evictor_caused_ratio{victim="/p/1",victim_name="shop/web-0",victim_namespace="shop",evictor="/q/new",evictor_name="jobs/etl",event="miss",evidence="observed",bound="low"}'
        values: _x14 0.6x15
    alert_rule_test:
      - alertname: CacheblameNoisyNeighbour
        eval_time: 25m
        exp_alerts:
          - exp_labels: {cgroup: jobs/etl, victim: shop/web-0, namespace: shop, evidence: observed, event: miss, severity: info}
            exp_annotations: {summary: "jobs/etl was observed to cause over a fifth of shop/web-0's miss"}
      - alertname: CacheblameHighReload
        eval_time: 25m
        exp_alerts:
          - exp_labels: {cgroup: shop/web-0, namespace: shop, event: miss, severity: info}
            exp_annotations: {summary: "over half of shop/web-0's miss come after waking: refill or new work"}

  - name: a dead exporter, a node without a PMU and pods without names raise alerts there alone
    interval: 1m
    input_series:
      - {series: 'up{job="hosts",instance="died"}', values: 1x5 0x30}
      - {series: 'cacheblame_build_info{job="hosts",instance="died"}', values: 1x3 stale}
      - {series: 'up{job="cacheblame",instance="never-ran"}', values: 0x30}
      - {series: 'up{job="another",instance="another"}', values: 0x30}
      - {series: 'cacheblame_build_info{instance="virtual"}', values: 1x30}
      - {series: 'cacheblame_event_info{instance="virtual",event="page-faults",presence="present"}', values: 1x30}
      - {series: 'cacheblame_event_info{instance="virtual",event="miss",level="LLC",presence="unsupported"}', values: 1x30}
      - {series: 'cacheblame_cgroup_info{instance="unnamed",cgroup="/a",pod_uid="a"}', values: 1x30}
      - {series: 'up{job="cacheblame",instance="good"}', values: 1x30}
      - {series: 'cacheblame_build_info{job="cacheblame",instance="good"}', values: 1x30}
      - {series: 'cacheblame_event_info{job="cacheblame",instance="good",level="LLC",presence="present"}', values: 1x30}
      - {series: 'cacheblame_cgroup_info{job="cacheblame",instance="good",cgroup="/a",pod_uid="a"}', values: 1x30}
      - {series: 'cacheblame_cgroup_info{job="cacheblame",instance="good",cgroup="/b",pod_uid="b",pod="b"}', values: 1x30}
    promql_expr_test:
      - expr: count by (instance, alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{instance="died",alertname="CacheblameDown"}', value: 1}
          - {labels: '{instance="never-ran",alertname="CacheblameDown"}', value: 1}
          - {labels: '{instance="virtual",alertname="CacheblameNoPMU"}', value: 1}
          - {labels: '{instance="unnamed",alertname="CacheblamePodsUnnamed"}', value: 1}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples: [{labels: '{alertname="CacheblameAbsent"}', value: 1}]
