rule_files: [../../systemd/fastclock-alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'fastclock_fast{instance="well"}', values: 1+0x10 0 1+0x20}
      - {series: 'fastclock_fast{instance="ill"}', values: 0+0x30}
      - {series: 'fastclock_epoch_seconds{instance="well"}', values: 0.0125+0x30}
      - {series: 'fastclock_epoch_seconds{instance="ill"}', values: 0.0125+0x30}
      - {series: 'fastclock_missed_epochs_total{instance="well"}', values: 0+2x30}
      - {series: 'fastclock_missed_epochs_total{instance="ill"}', values: 0+10x30}
      - {series: 'fastclock_error_bound_seconds{instance="well"}', values: 0.0000001+0x30}
      - {series: 'fastclock_error_bound_seconds{instance="ill"}', values: 0.001+0x30}
      - {series: 'fastclock_restarts_total{instance="well"}', values: 0+0x20 1+0x10}
      - {series: 'fastclock_restarts_total{instance="ill"}', values: 0+1x30}
      - {series: 'fastclock_metrics_timestamp_seconds{instance="well"}', values: 0+60x30}
      - {series: 'fastclock_metrics_timestamp_seconds{instance="ill"}', values: 0+60x10 600+0x20}
      - {series: 'fastclock_metrics_timestamp_seconds{instance="gone"}', values: 0+60x5 stale}
      - {series: 'fastclock_utc_state{instance="well"}', values: 1+0x30}
      - {series: 'fastclock_utc_state{instance="ill"}', values: 0+0x30}
      - {series: 'fastclock_utc_state{instance="adrift"}', values: 2+0x30}
      - {series: 'fastclock_utc_max_error_seconds{instance="well"}', values: 0.01+0x30}
      - {series: 'fastclock_utc_max_error_seconds{instance="ill"}', values: 100+0x30}
      - {series: 'fastclock_utc_max_error_seconds{instance="adrift"}', values: 2+0x30}
      - {series: 'fastclock_utc_worst_error_seconds{instance="ptp-well"}', values: 0.00009+0x30}
      - {series: 'fastclock_utc_worst_error_seconds{instance="ptp-ill"}', values: 0.00011+0x30}
      - {series: 'fastclock_utc_worst_error_seconds{instance="phc-ill"}', values: 0.00011+0x30}
      - {series: 'fastclock_utc_source_info{instance="well", source="chrony"}', values: 1+0x30}
      - {series: 'fastclock_utc_source_info{instance="ptp-well", source="ptp4l"}', values: 1+0x30}
      - {series: 'fastclock_utc_source_info{instance="ptp-ill", source="ptp4l"}', values: 1+0x30}
      - {series: 'fastclock_utc_source_info{instance="phc-ill", source="phc"}', values: 1+0x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="FastclockSlow", instance="ill"}', value: 1}
          - {labels: '{alertname="FastclockMissingEpochs", instance="ill"}', value: 1}
          - {labels: '{alertname="FastclockFarFromKernel", instance="ill"}', value: 1}
          - {labels: '{alertname="FastclockRestarting", instance="ill"}', value: 1}
          - {labels: '{alertname="FastclockUtcUnknown", instance="ill"}', value: 1}
          - {labels: '{alertname="FastclockFarFromUtc", instance="adrift"}', value: 1}
          - {labels: '{alertname="FastclockStampsBeyond100us", instance="ptp-ill"}', value: 1}
          - {labels: '{alertname="FastclockStampsBeyond100us", instance="phc-ill"}', value: 1}
          - {labels: '{alertname="FastclockMetricsStale", instance="ill"}', value: 1}
          - {labels: '{alertname="FastclockMetricsAbsent", instance="gone"}', value: 1}
  - interval: 1m
    input_series:
      - {series: 'up{instance="never"}', values: 1+0x30}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="FastclockMetricsAbsent"}', value: 1}
