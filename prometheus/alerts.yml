# Alert rules for `hermes-fleet status` and `hermes-fleet drift` with `--format prometheus`.
# They expect status to run at least every five minutes, and drift at least every hour.
groups:
  - name: hermes-fleet
    rules:
      - alert: HermesGatewayDown
        expr: hermes_fleet_gateway_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.host }} is not serving"

      # An agent whose only fault is a job still answers, so that is left to the next rule.
      - alert: HermesAgentFailing
        expr: >-
          hermes_fleet_agent_up == 0
          unless on (host) hermes_fleet_gateway_up == 0
          unless on (host, profile)
          (hermes_fleet_job_failing == 1 unless on (host, profile) hermes_fleet_check_failing{topic!="job"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Agent {{ $labels.host }}/{{ $labels.profile }} is failing"

      - alert: HermesJobFailing
        expr: hermes_fleet_job_failing == 1 unless on (host) hermes_fleet_gateway_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Job {{ $labels.job_name }} of {{ $labels.host }}/{{ $labels.profile }} has failed or is late"

      - alert: HermesCheckFailing
        expr: >-
          hermes_fleet_check_failing{topic!~"heartbeat|restarts"} == 1
          unless on (host, profile) hermes_fleet_agent_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.topic }} check fails on {{ $labels.host }}"

      - alert: HermesHostNotChecked
        expr: hermes_fleet_host_checked{command="status"} == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.host }} cannot be reached or read"

      - alert: HermesHostDrifted
        expr: hermes_fleet_host_drifted == 1
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.host }} differs from the inventory, or is held"

      # The rules above go quiet when the command itself breaks. These three do not.
      - alert: HermesFleetRunFailed
        expr: hermes_fleet_run_success == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "hermes-fleet {{ $labels.command }} cannot run"

      - alert: HermesFleetStatusStale
        expr: >-
          time() - hermes_fleet_run_timestamp_seconds{command="status"} > 15 * 60
          or absent(hermes_fleet_run_timestamp_seconds{command="status"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: hermes-fleet status has stopped reporting

      - alert: HermesFleetDriftStale
        expr: >-
          time() - hermes_fleet_run_timestamp_seconds{command="drift"} > 3 * 60 * 60
          or (max_over_time(hermes_fleet_run_timestamp_seconds{command="drift"}[1d])
          unless hermes_fleet_run_timestamp_seconds{command="drift"})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: hermes-fleet drift has stopped reporting
