# Parca: ten seconds of each machine's stacks every minute.
object_storage:
  bucket: {type: FILESYSTEM, config: {directory: ./data}}

scrape_configs:
  - job_name: cacheblame
    scrape_interval: 60s
    authorization: {credentials_file: /etc/cacheblame/token}
    # In place of `delta: true`, with which a profile would take the whole interval.
    params: {names: [portable], seconds: ["10"]}
    static_configs: [{targets: ["host-1:9477"]}]
    profiling_config:
      pprof_config:
        cacheblame: {enabled: true, path: /debug/pprof/profile}
        # Those of Go programs are on by default.
        process_cpu: {enabled: false}
        memory: {enabled: false}
        block: {enabled: false}
        goroutine: {enabled: false}
        mutex: {enabled: false}
