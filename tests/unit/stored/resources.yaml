apiVersion: v1
items:
- apiVersion: seawall.dev/v1alpha1
  kind: ScalingPolicy
  metadata:
    creationTimestamp: "2027-01-04T15:47:34Z"
    generation: 1
    name: web
    namespace: shop
    resourceVersion: "325"
    uid: 8f4ab0e1-39d4-42c5-9c73-ac6432f7fbb9
  spec:
    breakers:
    - name: payments
      openPodShare: 0.5
      recoverAfter: 2s
      resilience4j:
        metricLabels:
          name: payments
        namespaceLabel: namespace
        podLabel: pod
        scope: OwnPods
      whenOpen:
        flags:
          payments-enabled:
            degraded: false
            normal: true
        trialAfter: 1m
        trialFor: 30s
    forecast: true
    maxReplicas: 100
    minReplicas: 1
    mode: Active
    scaleIn:
      stepEvery: 1s
      stepPercent: 25
      sustainedFor: 5s
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: web
    signals:
    - absentMeansZero: false
      name: requests
      requestRate:
        query: sum(requests{namespace="shop",app="web"})
        targetPerReplica: 100
        wakesFromZero: false
  status:
    breakers:
    - incident: true
      message: 'pods: 6 open'
      name: payments
      state: open
    conditions:
    - lastTransitionTime: "2027-01-04T15:47:34Z"
      message: scaling Deployment web
      observedGeneration: 1
      reason: Configured
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-04T15:47:34Z"
      message: every signal has data
      observedGeneration: 1
      reason: AllSignalsRead
      status: "True"
      type: MetricsAvailable
    - lastTransitionTime: "2027-01-04T15:47:34Z"
      message: nothing keeps the count under what load asks for
      observedGeneration: 1
      reason: NotLimited
      status: "False"
      type: Limited
    - lastTransitionTime: "2027-01-04T15:47:40Z"
      message: 'payments: pods: 6 open'
      observedGeneration: 1
      reason: BreakerOpened
      status: "True"
      type: BreakerOpen
    currentReplicas: 6
    desiredReplicas: 6
    flags:
      payments-enabled: "false"
    observedGeneration: 1
    readyReplicas: 6
    reason: 'requests: 600 requests/s / 100 per replica = 6'
    recentChanges:
    - fromReplicas: 4
      reason: 'requests: 600 requests/s / 100 per replica = 6'
      time: "2027-01-04T15:47:36Z"
      toReplicas: 6
    signals:
    - message: 'requests: 600 requests/s / 100 per replica = 6'
      name: requests
      replicas: 6
      value: 600
    state: '{"version":1,"target":"apps/Deployment/web","served":true,"startup":0,"incidents":{"payments":{"active":true}},"baseline":6}'
- apiVersion: seawall.dev/v1alpha1
  kind: ScalingPolicy
  metadata:
    creationTimestamp: "2027-01-04T15:47:35Z"
    generation: 1
    name: worker
    namespace: shop
    resourceVersion: "352"
    uid: d135f9e1-c6e1-48ec-81de-e4afd7cf2779
  spec:
    forecast: true
    maxReplicas: 100
    minReplicas: 0
    mode: Active
    scaleIn:
      stepEvery: 1s
      stepPercent: 100
      sustainedFor: 2s
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: worker
    schedules:
    - duration: 2h
      minReplicas: 3
      name: new-year
      start: 0 0 1 1 *
      timeZone: Europe/Berlin
    signals:
    - absentMeansZero: false
      name: mail
      queueDepth:
        drainWithin: 2m
        query: sum(queue_messages{queue="mail"})
        throughputPerReplica: 5
      whenBlind:
        after: 1m
        replicas: 2
  status:
    conditions:
    - lastTransitionTime: "2027-01-04T15:47:35Z"
      message: scaling Deployment worker
      observedGeneration: 1
      reason: Configured
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-04T15:47:36Z"
      message: every signal has data
      observedGeneration: 1
      reason: AllSignalsRead
      status: "True"
      type: MetricsAvailable
    - lastTransitionTime: "2027-01-04T15:47:35Z"
      message: nothing keeps the count under what load asks for
      observedGeneration: 1
      reason: NotLimited
      status: "False"
      type: Limited
    - lastTransitionTime: "2027-01-04T15:47:35Z"
      message: the policy has no breakers
      observedGeneration: 1
      reason: NoBreakers
      status: "False"
      type: BreakerOpen
    currentReplicas: 0
    desiredReplicas: 0
    observedGeneration: 1
    readyReplicas: 0
    reason: 'mail: (0 arrivals/s (a guess, which is lowered until a backlog shows)
      + 0 messages / 2m) / 5 per replica = 0'
    recentChanges:
    - fromReplicas: 1
      reason: 'load has needed at most 0 for 2s (mail: (0 arrivals/s (a guess, which
        is lowered until a backlog shows) + 0 messages / 2m) / 5 per replica = 0)'
      time: "2027-01-04T15:47:45Z"
      toReplicas: 0
    - fromReplicas: 2
      reason: 'load has needed at most 1 for 2s (mail: (5 arrivals/s (a guess, which
        is lowered until a backlog shows) + 0 messages / 2m) / 5 per replica = 1)'
      time: "2027-01-04T15:47:38Z"
      toReplicas: 1
    signals:
    - message: 'mail: (0 arrivals/s (a guess, which is lowered until a backlog shows)
        + 0 messages / 2m) / 5 per replica = 0'
      name: mail
      replicas: 0
      value: 0
    state: '{"version":1,"target":"apps/Deployment/worker","asleep":true}'
- apiVersion: seawall.dev/v1alpha1
  kind: Bulkhead
  metadata:
    creationTimestamp: "2027-01-04T15:47:35Z"
    generation: 1
    name: database
    namespace: shop
    resourceVersion: "351"
    uid: 29f68d7a-8053-448c-a970-328f647cbb09
  spec:
    capacity: 200
    members:
    - costPerReplica: 10
      guaranteed: 60
      policy: web
      weight: 1
    - costPerReplica: 2
      guaranteed: 0
      policy: worker
      weight: 2
  status:
    conditions:
    - lastTransitionTime: "2027-01-04T15:47:38Z"
      message: sharing a capacity of 200
      observedGeneration: 1
      reason: Configured
      status: "True"
      type: Ready
    - lastTransitionTime: "2027-01-04T15:47:38Z"
      message: there is room for what every member wants
      observedGeneration: 1
      reason: NotLimited
      status: "False"
      type: Limited
    members:
    - borrowed: 0
      holds: 60
      policy: web
      wants: 60
    - borrowed: 0
      holds: 0
      policy: worker
      wants: 0
    observedGeneration: 1
    used: 60
    wanted: 60
kind: List
metadata:
  resourceVersion: ""
