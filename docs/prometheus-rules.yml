# Alerts for distlock. Put this file beside a prometheus.yml that gives each application one job,
# with all its instances as targets:
#
#   global:
#     scrape_interval: 15s
#     evaluation_interval: 15s
#   rule_files:
#     - prometheus-rules.yml
#   scrape_configs:
#     - job_name: shop
#       metrics_path: /actuator/prometheus
#       static_configs:
#         - targets: ["shop-1:8080", "shop-2:8080"]
#
# If a job covers several environments, add their label to each "by" and "on". If several jobs share
# an election, remove "job" from the two leader rules. The thresholds are starting points.
#
# An application that is down has no meters, so alert on "up" as well. An instance may also exit
# before its last events are scraped. For a full record, use a LockListener.
groups:
  - name: distlock
    rules:
      # A lock's counters appear when its name is first used, so their first sample may already be
      # above zero, which increase() does not see. A new series therefore counts in full.
      # So a new Prometheus reports a running instance's old losses, for 10 minutes.
      - record: job_lock_outcome:distlock_outcomes:increase10m
        expr: |
          sum by (job, lock, outcome) (
            (max_over_time(distlock_outcomes_total[10m]) unless last_over_time(distlock_outcomes_total[1h] offset 10m))
            or increase(distlock_outcomes_total[10m])
          )

      - alert: DistlockLost
        expr: job_lock_outcome:distlock_outcomes:increase10m{outcome="lost"} > 0
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.job }} lost the lock {{ $labels.lock }} while using it.
            Find the key in the log, and check its data for overlapping work.

      - alert: DistlockUnavailable
        expr: job_lock_outcome:distlock_outcomes:increase10m{outcome="unavailable"} > 0
        labels:
          severity: critical
        annotations:
          summary: >-
            Calls in {{ $labels.job }} failed because the lock {{ $labels.lock }} was unavailable.
            Check /actuator/health and the lock store.

      - alert: DistlockProceeded
        expr: job_lock_outcome:distlock_outcomes:increase10m{outcome="proceeded"} > 0
        labels:
          severity: critical
        annotations:
          summary: >-
            Calls in {{ $labels.job }} ran without the lock {{ $labels.lock }}.
            Restore the lock store, then check the data for overlapping work.

      # A failed renewal is retried, so "for" is longer than the range and one failure stays quiet.
      - alert: DistlockRenewalsFailing
        expr: sum by (job, lock) (increase(distlock_renewals_failed_total[3m])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            Renewals of the lock {{ $labels.lock }} keep failing in {{ $labels.job }}, so it may be lost.
            Check the lock store's latency and the network.

      # 600 seconds is the default of distributed-lock.warn-after.
      # A scheduled job may hold its lock for longer, until it is overdue. That exempts all callers of
      # its lock's name, but not a running fixedDelay job, which has no next tick to be overdue by.
      # To exempt a lock that is meant to be held for hours, add a matcher such as {lock!="import"}.
      - alert: DistlockStuck
        expr: |
          max by (job, instance, lock) (distlock_hold_longest_seconds) > 600
          unless max by (job, instance, lock) (distlock_job_overdue_seconds) < 300
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} of {{ $labels.job }} has held the lock {{ $labels.lock }}
            for {{ $value | humanizeDuration }}.
            Find the holder at /actuator/locks?scope=fleet, and its stack in that instance's log.

      # With the default wait-time, a deadlock ends before it is found, and shows as a busy call.
      - alert: DistlockDeadlock
        expr: |
          sum by (job, lock) (
            (max_over_time(distlock_deadlocks_total[10m]) unless last_over_time(distlock_deadlocks_total[1h] offset 10m))
            or increase(distlock_deadlocks_total[10m])
          ) > 0
        labels:
          severity: warning
        annotations:
          summary: >-
            The lock {{ $labels.lock }} of {{ $labels.job }} was part of a deadlock.
            Find the cycle at /actuator/locks?scope=fleet or in the log, and take its keys in one order.

      # The mean needs no histogram. A standby that is elected records its whole time as a wait.
      - alert: DistlockLongWaits
        expr: |
          sum by (job, lock) (rate(distlock_wait_seconds_sum[5m]))
            / sum by (job, lock) (rate(distlock_wait_seconds_count[5m])) > 1
          unless on (job, lock) distlock_leader
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            Calls in {{ $labels.job }} wait {{ $value | humanizeDuration }} on average for the lock {{ $labels.lock }}.
            See who holds it and who waits at /actuator/locks?scope=fleet.

      # Skipped calls are left out, since their callers expect a busy lock.
      - alert: DistlockOftenBusy
        expr: |
          sum by (job, lock) (rate(distlock_outcomes_total{outcome="busy"}[5m]))
            / sum by (job, lock) (rate(distlock_outcomes_total{outcome=~"acquired|busy"}[5m])) > 0.2
          and sum by (job, lock) (increase(distlock_outcomes_total{outcome="busy"}[5m])) >= 10
          unless on (job, lock) distlock_leader
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $value | humanizePercentage }} of the calls in {{ $labels.job }} find the lock {{ $labels.lock }} busy.
            See who holds it at /actuator/locks?scope=fleet.

      # Instances are scraped at different moments, so a handover can briefly show no leader or two.
      - alert: DistlockNoLeader
        expr: sum by (job, lock) (distlock_leader) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            No instance of {{ $labels.job }} leads {{ $labels.lock }}.
            Check /actuator/health, and see who holds the key at /actuator/locks?scope=fleet.

      - alert: DistlockSeveralLeaders
        expr: sum by (job, lock) (distlock_leader) > 1
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $value }} instances of {{ $labels.job }} lead {{ $labels.lock }}.
            Compare /actuator/locks?scope=fleet on each, and check that they share one lock store and key prefix.

      # The instance that has heard of the latest success reports the lowest value. One that has just
      # started reports 0 until it has read the store, so max_over_time bridges that dip.
      # "for" is longer than its range, which lets a job catch up quietly after all instances were down.
      - alert: DistlockJobOverdue
        expr: max_over_time(min by (job, lock, method, schedule) (distlock_job_overdue_seconds)[2m:15s]) > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.method }} of {{ $labels.job }} has been due for {{ $value | humanizeDuration }} without a success.
            See its last run under jobs at /actuator/locks, and the log of the instance that ran it.
