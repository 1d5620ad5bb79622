# Prometheus alert rules for gitroots. They expect the job to be called "gitroots", and the default schedule.
groups:
  - name: gitroots
    rules:
      - alert: GitrootsDown
        expr: up{job="gitroots"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'gitroots on {{ $labels.instance }} does not answer: pushes are not deployed.'
      - alert: GitrootsStale
        expr: time() - gitroots_last_success_timestamp_seconds > 1800
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'No run of {{ $labels.target }} has succeeded for half an hour.'
      - alert: GitrootsTargetFailing
        expr: gitroots_target_errors > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.target }} fails as a whole; "gitroots status" names the cause.'
      - alert: GitrootsEnvironmentsStuck
        expr: gitroots_environments{state=~"failed|held"} > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.target }} has {{ $value }} {{ $labels.state }} environments.'
      - alert: GitrootsPinForgotten
        expr: gitroots_environments{state="pinned"} > 0
        for: 1d
        labels: { severity: info }
        annotations:
          summary: '{{ $labels.target }} has had a pinned environment for a day; "gitroots unpin" releases it.'
      - alert: GitrootsRestartOwed
        expr: gitroots_restart_owed == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: 'The master of {{ $labels.target }} needs a restart that has not succeeded.'
      - alert: GitrootsDrift
        expr: sum without (repaired) (increase(gitroots_drift_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: 'Live files of {{ $labels.target }} were edited by hand.'
      - alert: GitrootsConfigRejected
        expr: gitroots_config_ok == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'The config on {{ $labels.instance }} is broken: the next start of gitroots will fail.'
      - alert: GitrootsWebhooksRefused
        expr: sum without (status) (increase(gitroots_http_requests_total{route="/webhook",status=~"401|403"}[15m])) > 3
        labels: { severity: warning }
        annotations:
          summary: 'Webhooks to {{ $labels.instance }} bear a wrong secret: pushes wait for the schedule.'
      - alert: GitrootsSlow
        expr: histogram_quantile(0.9, rate(gitroots_push_to_live_seconds_bucket[1h])) > 60
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'One in ten pushes to {{ $labels.target }} takes over a minute to go live.'
