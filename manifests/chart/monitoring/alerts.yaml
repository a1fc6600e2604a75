# Scrape the controller with honor_labels, so that `namespace` is the policy's and not the controller's.
groups:
  - name: seawall-controller
    rules:
      - alert: SeawallNoLeader
        expr: max by (lease) (seawall_leader) == 0 or absent(seawall_leader)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Seawall controller is leading, so nothing is being scaled.
          description: Replica counts and flags stay as they are. Check the controller's pods, logs and Lease.
      - alert: SeawallSlowPass
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(seawall_pass_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Passes of {{ $labels.instance }} take up to {{ $value | humanizeDuration }}, which delays scaling.
          description: Give the controller more CPU, or shard it by namespace.
      - alert: SeawallWritesFailing
        expr: sum by (instance) (rate(seawall_scale_writes_total{result="error"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot write replica counts.'
          description: Its log has the API server's answer under "cannot scale".
      - alert: SeawallWatchBroken
        expr: min by (kind) (seawall_watch_current) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Seawall's view of {{ $labels.kind }} is out of date.
          description: Its log has the cause under "cannot watch". Check the API server and the controller's rights.
      - alert: SeawallPaused
        expr: max(seawall_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: All scaling has been paused for an hour.
          description: End the pause with `seawall resume`.
  - name: seawall-policies
    rules:
      - alert: SeawallSignalBlind
        expr: max by (namespace, policy, signal) (seawall_signal_blind) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Signal {{ $labels.signal }} of {{ $labels.namespace }}/{{ $labels.policy }} has no data.
          description: >-
            The workload will not scale in, nor scale out on this signal.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallHeldAtLimit
        expr: max by (namespace, policy, reason) (seawall_policy_limited) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.policy }} has fewer replicas than it needs: {{ $labels.reason }}.'
          description: Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallDegradedForLong
        expr: max by (namespace, policy) (max_over_time(seawall_policy_degraded[2m])) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.policy }} has run on degraded flags for half an hour.'
          description: >-
            A breaker is still open, short trials aside.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallPolicyNotReady
        expr: max by (namespace, policy) (seawall_policy_ready) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.policy }} is not scaling its workload.'
          description: Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
