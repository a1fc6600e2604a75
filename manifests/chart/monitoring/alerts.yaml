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
      - alert: SeawallControllersOverlap
        expr: max by (namespace, lease) (seawall_overlap) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Two Seawall controllers watch {{ $labels.namespace }}, and only {{ $labels.lease }} scales there.
          description: Give each namespace to one controller, with --namespace.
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
        expr: max by (namespace, policy, reason) (seawall_policy_limited{reason!="Parked"}) == 1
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
            A breaker is still open, short trials aside, or the workload is still overloaded.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallPolicyNotReady
        expr: max by (namespace, policy) (seawall_policy_ready) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.policy }} cannot work as it is written.'
          description: Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallParkedWithLoad
        expr: max by (namespace, policy) (seawall_policy_limited{reason="Parked"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.namespace }}/{{ $labels.policy }} is parked at 0 replicas while load waits.
          description: >-
            Someone set it to 0, so Seawall leaves it there. Scale it to 1 to hand it back.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallOverloaded
        expr: max by (namespace, policy) (max_over_time(seawall_policy_overloaded[2m])) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.namespace }}/{{ $labels.policy }} has more demand than its ready replicas can serve.
          description: >-
            Its whenOverloaded flags are degraded.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
  - name: seawall-signals
    rules:
      - alert: SeawallPodsSaturated
        expr: max by (namespace, policy, signal) (max_over_time(seawall_signal_saturated[2m])) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            The pods of {{ $labels.namespace }}/{{ $labels.policy }} are full.
          description: >-
            Requests are probably being lost, and the demand may be far above the reading.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallPodsNotScraped
        expr: max by (namespace, policy, signal) (seawall_signal_missing_pods) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $value }} ready pods of {{ $labels.namespace }}/{{ $labels.policy }} are not being scraped.
          description: >-
            Signal {{ $labels.signal }} reads too low, so the workload will not scale in.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallImplausibleReading
        expr: max by (namespace, policy, signal) (max_over_time(seawall_signal_implausible[10m])) == 1
        labels: {severity: info}
        annotations:
          summary: >-
            Signal {{ $labels.signal }} of {{ $labels.namespace }}/{{ $labels.policy }} gave an implausible reading.
          description: >-
            Seawall followed it only in part. Look for a counter that stepped back.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallObjectiveMissed
        expr: max by (namespace, policy, signal) (seawall_signal_objective_missed) == 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.namespace }}/{{ $labels.policy }} cannot meet its maxUnserved.
          description: >-
            Raise minReplicas, make the pods start sooner, or allow a higher maxUnserved.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallCapacityBelowPolicy
        expr: max by (namespace, policy, signal) (-seawall_signal_capacity_drift) > 0.3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            A replica of {{ $labels.namespace }}/{{ $labels.policy }} serves
            {{ $value | humanizePercentage }} less than its policy says.
          description: >-
            Seawall sizes it by the lower figure. Look for a slow deploy, or correct the policy.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
      - alert: SeawallCapacityFell
        expr: |-
          1 - max by (namespace, policy, signal) (seawall_signal_capacity{source!="Policy"})
            / max by (namespace, policy, signal) (seawall_signal_capacity{source!="Policy"} offset 6h) > 0.3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: >-
            A replica of {{ $labels.namespace }}/{{ $labels.policy }} serves
            {{ $value | humanizePercentage }} less than it did 6 hours ago.
          description: >-
            Seawall sizes it by the lower figure. Look for a slow deploy.
            Run `seawall explain {{ $labels.policy }} --namespace {{ $labels.namespace }}`.
