# Example Prometheus alerts on the output of `fastclockctl metrics`.
groups:
  - name: fastclock
    rules:
      - alert: FastclockSlow
        expr: fastclock_fast == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Programs read the kernel's clock. Run fastclockctl status.
      - alert: FastclockMissingEpochs
        expr: rate(fastclock_missed_epochs_total[10m]) * fastclock_epoch_seconds > 0.001
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The daemon misses over 1 epoch in 1,000. Give it a quieter CPU.
      - alert: FastclockFarFromKernel
        expr: fastclock_error_bound_seconds > 10e-6
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The clock may be over 10 us from the kernel's. Is that being slewed hard?
      # Leave these three out where nothing uses true time.
      - alert: FastclockUtcUnknown
        expr: fastclock_utc_state == 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Nothing bounds this host's distance from UTC. Run fastclockctl status.
      - alert: FastclockFarFromUtc
        expr: fastclock_utc_max_error_seconds > 1 and fastclock_utc_state != 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: This host may be over 1 s from UTC. Check the time daemon's sources.
      - alert: FastclockStampsBeyond100us
        expr: >
          fastclock_utc_worst_error_seconds > 100e-6
          and ignoring(source) fastclock_utc_source_info{source=~"ptp4l|phc"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Programs' stamps may be over 100 us from UTC. Check phc2sys and the grandmaster.
      - alert: FastclockRestarting
        expr: increase(fastclock_restarts_total[15m]) > 3
        labels: {severity: warning}
        annotations:
          summary: The daemon keeps restarting. See journalctl -u fastclockd.
      - alert: FastclockMetricsStale
        expr: time() - fastclock_metrics_timestamp_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: The metrics file is old, so its values mean nothing. See fastclock-metrics.timer.
      # For a host that had the file within a day, and for when no host has it.
      - alert: FastclockMetricsAbsent
        expr: >
          (last_over_time(fastclock_metrics_timestamp_seconds[1d])
          unless fastclock_metrics_timestamp_seconds)
          or absent_over_time(fastclock_metrics_timestamp_seconds[1d])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The metrics file is not being collected. See fastclock-metrics.timer.
