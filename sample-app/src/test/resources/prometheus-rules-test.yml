# Run with: promtool test rules prometheus-rules-test.yml
# Each check lists every alert that is firing, so it also shows that the others are quiet.
rule_files:
  - ../../../../docs/prometheus-rules.yml

tests:
  - name: a loss fires for ten minutes, in its own application only
    interval: 1m
    input_series:
      - series: distlock_outcomes_total{job="shop", instance="a", lock="order", outcome="lost"}
        values: 0x14 1x20
      - series: distlock_outcomes_total{job="billing", instance="a", lock="order", outcome="lost"}
        values: 0x35
    promql_expr_test:
      - eval_time: 15m
        expr: &firing count by (alertname, job, lock) (ALERTS{alertstate="firing"})
        exp_samples:
          - { labels: '{alertname="DistlockLost", job="shop", lock="order"}', value: 1 }
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - { eval_time: 26m, expr: *firing, exp_samples: [] }

  - name: a healthy leader and its standby are quiet
    interval: 1m
    input_series:
      - series: distlock_leader{job="shop", instance="a", lock="outbox"}
        values: 1x60
      - series: distlock_leader{job="shop", instance="b", lock="outbox"}
        values: 0x60
      - series: distlock_holders{job="shop", instance="a", lock="outbox"}
        values: 1x60
      - series: distlock_hold_longest_seconds{job="shop", instance="a", lock="outbox"}
        values: 0x60
      - series: distlock_outcomes_total{job="shop", instance="a", lock="outbox", outcome="acquired"}
        values: 1x60
      - series: distlock_outcomes_total{job="shop", instance="a", lock="outbox", outcome="lost"}
        values: 0x60
      - series: distlock_outcomes_total{job="shop", instance="b", lock="outbox", outcome="unavailable"}
        values: 0x60
      - series: distlock_outcomes_total{job="shop", instance="a", lock="outbox", outcome="proceeded"}
        values: 0x60
      - series: distlock_deadlocks_total{job="shop", instance="a", lock="outbox"}
        values: 0x60
      - series: distlock_renewals_failed_total{job="shop", instance="a", lock="outbox"}
        values: 0x60
      - series: distlock_leader{job="billing", instance="a", lock="outbox"}
        values: 1x60
    promql_expr_test:
      - { eval_time: 1m, expr: *firing, exp_samples: [] }
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
      - { eval_time: 60m, expr: *firing, exp_samples: [] }

  - name: handovers are quiet, although they show no leader, two leaders and long waits
    interval: 1m
    input_series:
      - series: distlock_leader{job="shop", instance="a", lock="outbox"}
        values: 1x4 0x3 1x21
      - series: distlock_leader{job="shop", instance="b", lock="outbox"}
        values: 0x5 1x3 0x20
      - series: distlock_wait_seconds_sum{job="shop", instance="a", lock="outbox", outcome="acquired"}
        values: 0+60x30
      - series: distlock_wait_seconds_count{job="shop", instance="a", lock="outbox", outcome="acquired"}
        values: 0+1x30
      - series: distlock_outcomes_total{job="shop", instance="a", lock="outbox", outcome="busy"}
        values: 0+10x30
    promql_expr_test:
      - { eval_time: 5m, expr: *firing, exp_samples: [] }
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - { eval_time: 20m, expr: *firing, exp_samples: [] }

  - name: a counter whose first sample is above zero fires
    interval: 1m
    input_series:
      - series: distlock_outcomes_total{job="shop", instance="a", lock="order", outcome="unavailable"}
        values: _x15 1x20
      - series: distlock_outcomes_total{job="shop", instance="a", lock="mail", outcome="proceeded"}
        values: _x15 1x20
      - series: distlock_deadlocks_total{job="shop", instance="a", lock="order"}
        values: _x15 1x20
    promql_expr_test:
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockUnavailable", job="shop", lock="order"}', value: 1 }
          - { labels: '{alertname="DistlockProceeded", job="shop", lock="mail"}', value: 1 }
          - { labels: '{alertname="DistlockDeadlock", job="shop", lock="order"}', value: 1 }
      - { eval_time: 26m, expr: *firing, exp_samples: [] }

  - name: a restart is quiet, and the first loss after it fires
    interval: 1m
    input_series:
      - series: distlock_outcomes_total{job="shop", instance="a", lock="order", outcome="lost"}
        values: 3x19 stale _ 0x7 1x5
      - series: distlock_deadlocks_total{job="shop", instance="a", lock="order"}
        values: 3x19 stale _ 0x13
    promql_expr_test:
      - { eval_time: 22m, expr: *firing, exp_samples: [] }
      - { eval_time: 29m, expr: *firing, exp_samples: [] }
      - eval_time: 30m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockLost", job="shop", lock="order"}', value: 1 }

  - name: failed scrapes do not make old counts new
    interval: 1m
    input_series:
      - series: distlock_outcomes_total{job="shop", instance="a", lock="order", outcome="lost"}
        values: 3x19 stale _x7 3x20
      - series: distlock_deadlocks_total{job="shop", instance="a", lock="order"}
        values: 3x19 stale _x7 3x20
    promql_expr_test:
      - { eval_time: 28m, expr: *firing, exp_samples: [] }
      - { eval_time: 32m, expr: *firing, exp_samples: [] }

  - name: a loss still fires after its instance has gone
    interval: 1m
    input_series:
      - series: distlock_outcomes_total{job="shop", instance="a", lock="order", outcome="lost"}
        values: _x15 1 stale
    promql_expr_test:
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockLost", job="shop", lock="order"}', value: 1 }

  - name: a deadlock fires whichever instance counts it
    interval: 1m
    input_series:
      - series: distlock_deadlocks_total{job="shop", instance="a", lock="order"}
        values: 0x35
      - series: distlock_deadlocks_total{job="shop", instance="b", lock="order"}
        values: 0x14 1x20
    promql_expr_test:
      - { eval_time: 14m, expr: *firing, exp_samples: [] }
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockDeadlock", job="shop", lock="order"}', value: 1 }
      - { eval_time: 26m, expr: *firing, exp_samples: [] }

  - name: renewals fire when they keep failing, and not for one burst
    interval: 1m
    input_series:
      - series: distlock_renewals_failed_total{job="shop", instance="a", lock="order"}
        values: 0+2x10
      - series: distlock_renewals_failed_total{job="shop", instance="a", lock="mail"}
        values: 0 0 50x8
    promql_expr_test:
      - { eval_time: 3m, expr: *firing, exp_samples: [] }
      - eval_time: 7m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockRenewalsFailing", job="shop", lock="order"}', value: 1 }

  - name: a hold fires after ten minutes, and names its instance
    interval: 1m
    input_series:
      - series: distlock_hold_longest_seconds{job="shop", instance="a", lock="order"}
        values: 0+60x12 0
      - series: distlock_hold_longest_seconds{job="shop", instance="b", lock="order"}
        values: 5x13
    promql_expr_test:
      - { eval_time: 10m, expr: *firing, exp_samples: [] }
      - eval_time: 11m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockStuck", job="shop", lock="order"}', value: 1 }
      - { eval_time: 13m, expr: *firing, exp_samples: [] }
    alert_rule_test:
      - eval_time: 11m
        alertname: DistlockStuck
        exp_alerts:
          - exp_labels: { job: shop, instance: a, lock: order, severity: warning }
            exp_annotations:
              summary: >-
                a of shop has held the lock order for 11m 0s.
                Find the holder at /actuator/locks?scope=fleet, and its stack in that instance's log.

  - name: long waits fire, even if the name is another application's election
    interval: 1m
    input_series:
      - series: distlock_wait_seconds_sum{job="shop", instance="a", lock="order", outcome="acquired"}
        values: 0+20x20
      - series: distlock_wait_seconds_count{job="shop", instance="a", lock="order", outcome="acquired"}
        values: 0+10x20
      - series: distlock_leader{job="billing", instance="a", lock="order"}
        values: 1x20
      - series: distlock_wait_seconds_sum{job="shop", instance="a", lock="quick", outcome="acquired"}
        values: 0+5x20
      - series: distlock_wait_seconds_count{job="shop", instance="a", lock="quick", outcome="acquired"}
        values: 0+10x20
      - series: distlock_wait_seconds_sum{job="shop", instance="a", lock="idle", outcome="acquired"}
        values: 0x20
      - series: distlock_wait_seconds_count{job="shop", instance="a", lock="idle", outcome="acquired"}
        values: 0x20
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockLongWaits", job="shop", lock="order"}', value: 1 }

  - name: busy calls fire when they are many and a large share
    interval: 1m
    input_series:
      - series: distlock_outcomes_total{job="shop", instance="a", lock="order", outcome="busy"}
        values: 0+10x20
      - series: distlock_outcomes_total{job="shop", instance="a", lock="order", outcome="acquired"}
        values: 0+20x20
      - series: distlock_outcomes_total{job="shop", instance="a", lock="popular", outcome="busy"}
        values: 0+10x20
      - series: distlock_outcomes_total{job="shop", instance="a", lock="popular", outcome="acquired"}
        values: 0+100x20
      - series: distlock_outcomes_total{job="shop", instance="a", lock="rare", outcome="busy"}
        values: 0+1x20
      - series: distlock_outcomes_total{job="shop", instance="a", lock="rare", outcome="acquired"}
        values: 0+1x20
      - series: distlock_outcomes_total{job="shop", instance="a", lock="scheduled", outcome="skipped"}
        values: 0+30x20
      - series: distlock_outcomes_total{job="shop", instance="a", lock="scheduled", outcome="acquired"}
        values: 0+10x20
    promql_expr_test:
      - { eval_time: 9m, expr: *firing, exp_samples: [] }
      - eval_time: 15m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockOftenBusy", job="shop", lock="order"}', value: 1 }

  - name: no leader fires, whatever another application's election does
    interval: 1m
    input_series:
      - series: distlock_leader{job="shop", instance="a", lock="outbox"}
        values: 1x4 stale
      - series: distlock_leader{job="shop", instance="b", lock="outbox"}
        values: 0x9 1
      - series: distlock_leader{job="billing", instance="a", lock="outbox"}
        values: 1x10
    promql_expr_test:
      - { eval_time: 6m, expr: *firing, exp_samples: [] }
      - eval_time: 7m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockNoLeader", job="shop", lock="outbox"}', value: 1 }
      - { eval_time: 10m, expr: *firing, exp_samples: [] }

  - name: two leaders fire
    interval: 1m
    input_series:
      - series: distlock_leader{job="shop", instance="a", lock="outbox"}
        values: 1x10
      - series: distlock_leader{job="shop", instance="b", lock="outbox"}
        values: 0x4 1x4 0
    promql_expr_test:
      - { eval_time: 6m, expr: *firing, exp_samples: [] }
      - eval_time: 7m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockSeveralLeaders", job="shop", lock="outbox"}', value: 1 }
      - { eval_time: 10m, expr: *firing, exp_samples: [] }

  - name: a job that fails or misses its ticks fires until it succeeds, whatever its other schedule or another application does
    interval: 1m
    input_series:
      - series: distlock_job_overdue_seconds{job="shop", instance="a", lock="report", method="Report.run", schedule="fixedRate PT1M"}
        values: 0+60x20 0x10
      - series: distlock_job_overdue_seconds{job="shop", instance="b", lock="report", method="Report.run", schedule="fixedRate PT1M"}
        values: 0+60x20 0x10
      - series: distlock_job_overdue_seconds{job="shop", instance="a", lock="report", method="Report.run", schedule="cron 0 0 4 * * *"}
        values: 0x30
      - series: distlock_job_overdue_seconds{job="billing", instance="a", lock="report", method="Report.run", schedule="fixedRate PT1M"}
        values: 0x30
    promql_expr_test:
      - { eval_time: 10m, expr: *firing, exp_samples: [] }
      - eval_time: 11m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockJobOverdue", job="shop", lock="report"}', value: 1 }
      - { eval_time: 23m, expr: *firing, exp_samples: [] }
    alert_rule_test:
      - eval_time: 11m
        alertname: DistlockJobOverdue
        exp_alerts:
          - exp_labels: { job: shop, lock: report, method: Report.run, schedule: fixedRate PT1M, severity: warning }
            exp_annotations:
              summary: >-
                Report.run of shop has been due for 11m 0s without a success.
                See its last run under jobs at /actuator/locks, and the log of the instance that ran it.

  - name: an hourly job that hangs fires after its next tick
    interval: 1m
    input_series:
      - series: distlock_job_overdue_seconds{job="shop", instance="a", lock="report", method="Report.run", schedule="fixedRate PT1H"}
        values: 0x59 0+60x20
      - series: distlock_job_overdue_seconds{job="shop", instance="b", lock="report", method="Report.run", schedule="fixedRate PT1H"}
        values: 0x59 0+60x20
      - series: distlock_hold_longest_seconds{job="shop", instance="a", lock="report"}
        values: 0+60x80
    promql_expr_test:
      - { eval_time: 60m, expr: *firing, exp_samples: [] }
      - eval_time: 65m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockStuck", job="shop", lock="report"}', value: 1 }
      - eval_time: 71m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockStuck", job="shop", lock="report"}', value: 1 }
          - { labels: '{alertname="DistlockJobOverdue", job="shop", lock="report"}', value: 1 }

  - name: a nightly job that runs for three hours is quiet
    interval: 1m
    input_series:
      - series: distlock_job_overdue_seconds{job="shop", instance="a", lock="report", method="Report.run", schedule="cron 0 0 4 * * *"}
        values: 0x200
      - series: distlock_job_overdue_seconds{job="shop", instance="b", lock="report", method="Report.run", schedule="cron 0 0 4 * * *"}
        values: 0x200
      - series: distlock_hold_longest_seconds{job="shop", instance="a", lock="report"}
        values: 0+60x180 0x19
    promql_expr_test:
      - { eval_time: 15m, expr: *firing, exp_samples: [] }
      - { eval_time: 180m, expr: *firing, exp_samples: [] }
      - { eval_time: 200m, expr: *firing, exp_samples: [] }

  - name: a job is quiet if only an instance that is cut off from the store finds it overdue
    interval: 1m
    input_series:
      - series: distlock_job_overdue_seconds{job="shop", instance="a", lock="report", method="Report.run", schedule="fixedRate PT1M"}
        values: 0x30
      - series: distlock_job_overdue_seconds{job="shop", instance="b", lock="report", method="Report.run", schedule="fixedRate PT1M"}
        values: 0+60x30
    promql_expr_test:
      - { eval_time: 30m, expr: *firing, exp_samples: [] }

  - name: an overdue job keeps firing while instances restart and briefly report 0
    interval: 1m
    input_series:
      - series: distlock_job_overdue_seconds{job="shop", instance="a", lock="report", method="Report.run", schedule="cron 0 0 4 * * *"}
        values: 0+60x14 stale 0 1020+60x10
      - series: distlock_job_overdue_seconds{job="shop", instance="b", lock="report", method="Report.run", schedule="cron 0 0 4 * * *"}
        values: 0+60x19 stale
      - series: distlock_job_overdue_seconds{job="shop", instance="c", lock="report", method="Report.run", schedule="cron 0 0 4 * * *"}
        values: _x20 0 1260+60x6
    promql_expr_test:
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockJobOverdue", job="shop", lock="report"}', value: 1 }
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockJobOverdue", job="shop", lock="report"}', value: 1 }
      - eval_time: 22m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockJobOverdue", job="shop", lock="report"}', value: 1 }

  - name: a job that catches up after all instances were down is quiet
    interval: 1m
    input_series:
      - series: distlock_job_overdue_seconds{job="shop", instance="a", lock="report", method="Report.run", schedule="fixedRate PT1H"}
        values: _x10 7200 7260 0x10
    promql_expr_test:
      - { eval_time: 11m, expr: *firing, exp_samples: [] }
      - { eval_time: 13m, expr: *firing, exp_samples: [] }
      - { eval_time: 16m, expr: *firing, exp_samples: [] }

  - name: a cancelled job reports NaN, which neither fires nor hides another instance
    interval: 1m
    input_series:
      - series: distlock_job_overdue_seconds{job="shop", instance="a", lock="report", method="Report.run", schedule="fixedRate PT1M"}
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
      - series: distlock_job_overdue_seconds{job="shop", instance="b", lock="report", method="Report.run", schedule="fixedRate PT1M"}
        values: 0+60x12
      - series: distlock_job_overdue_seconds{job="shop", instance="a", lock="report", method="Report.run", schedule="cron 0 0 4 * * *"}
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
    promql_expr_test:
      - eval_time: 12m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="DistlockJobOverdue", job="shop", lock="report"}', value: 1 }
