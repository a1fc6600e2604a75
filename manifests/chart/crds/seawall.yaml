# Generated from controller/seawall/api by `make generate`. Do not edit.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scalingpolicies.seawall.dev
spec:
  group: seawall.dev
  scope: Namespaced
  names:
    kind: ScalingPolicy
    listKind: ScalingPolicyList
    plural: scalingpolicies
    singular: scalingpolicy
    shortNames:
    - spol
    categories:
    - seawall
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Target
      type: string
      jsonPath: .spec.scaleTargetRef.name
      description: The workload.
    - name: Mode
      type: string
      jsonPath: .spec.mode
      description: Active scales; Observe only reports.
    - name: Min
      type: integer
      jsonPath: .spec.minReplicas
      description: The floor.
    - name: Max
      type: integer
      jsonPath: .spec.maxReplicas
      description: The ceiling.
    - name: Current
      type: integer
      jsonPath: .status.currentReplicas
      description: The workload's replica count.
    - name: Desired
      type: integer
      jsonPath: .status.desiredReplicas
      description: The count that Seawall wants.
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      description: Whether the configuration works.
    - name: MetricsAvailable
      type: string
      jsonPath: .status.conditions[?(@.type=="MetricsAvailable")].status
      description: Whether every signal has data.
      priority: 1
    - name: BreakerOpen
      type: string
      jsonPath: .status.conditions[?(@.type=="BreakerOpen")].status
      description: Whether a dependency is failing.
    - name: Limit
      type: string
      jsonPath: .status.limit
      description: The limit that binds.
      priority: 1
    - name: Next-Scale-In
      type: string
      jsonPath: .status.nextScaleIn.time
      description: When the count will next fall.
    - name: Falls-To
      type: integer
      jsonPath: .status.nextScaleIn.replicas
      description: What the count will next fall to.
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      description: How long ago this was created.
    - name: Read
      type: date
      jsonPath: .status.readAt
      description: How long ago the readings behind the reason were taken.
    - name: Reason
      type: string
      jsonPath: .status.reason
      description: Why the count is what it is.
    schema:
      openAPIV3Schema:
        description: Scales one workload on its queue depth, request rate and connections, and guards it in an outage.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to scale, on which load, and within which limits.
            type: object
            properties:
              scaleTargetRef:
                description: 'The workload to scale: anything in the policy''s namespace that has the /scale subresource.'
                type: object
                properties:
                  apiVersion:
                    description: The workload's API group and version.
                    type: string
                    maxLength: 253
                    pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                    default: apps/v1
                  kind:
                    description: The workload's kind.
                    type: string
                    maxLength: 63
                    pattern: ^[A-Za-z][A-Za-z0-9]*$
                    default: Deployment
                  name:
                    description: The workload's name.
                    type: string
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                required:
                - name
              minReplicas:
                description: The floor. It holds with or without metrics, and against every quota and pin.
                type: integer
                maximum: 100000
                minimum: 0
                default: 2
              maxReplicas:
                description: The most replicas that load, a forecast or a schedule may ask for.
                type: integer
                maximum: 100000
                minimum: 1
              mode:
                description: Observe decides and reports, but touches only this object's status.
                type: string
                enum:
                - Active
                - Observe
                default: Active
              signals:
                description: Measures of load. The one that needs most replicas wins.
                type: array
                items:
                  description: One measure of load.
                  type: object
                  properties:
                    name:
                      description: What status, Events and metrics call this signal.
                      type: string
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    requestRate:
                      description: Scale on requests a second.
                      type: object
                      properties:
                        query:
                          description: 'PromQL that gives one number: requests a second over all replicas.'
                          type: string
                          minLength: 1
                          maxLength: 8192
                        countedAt:
                          description: Pods (the default) count only what they serve. A Gateway also counts what they cannot
                            take.
                          type: string
                          enum:
                          - Pods
                          - Gateway
                        targetPerReplica:
                          description: Requests a second to aim for on each replica. Seawall lowers it only if it sees that
                            a replica serves less.
                          type: number
                          maximum: 1000000000000000
                          exclusiveMinimum: true
                          minimum: 1.0e-06
                        capacityPerReplica:
                          description: The most requests a second that one replica can serve. Without a target, Seawall chooses
                            the headroom.
                          type: number
                          maximum: 1000000000000000
                          exclusiveMinimum: true
                          minimum: 1.0e-06
                        utilizationQuery:
                          description: 'PromQL that gives one number: how full the replicas are, where 1 is full. Seawall
                            learns the capacity from it.'
                          type: string
                          minLength: 1
                          maxLength: 8192
                        maxUnserved:
                          description: 'The share of requests that may find no free replica. Without a target, the headroom
                            is chosen to meet it. Default: 0.1%.'
                          type: string
                          pattern: ^(100(\.0{1,6})?|[1-9][0-9]?(\.[0-9]{1,6})?|0\.[0-9]{0,5}[1-9]0{0,6})%$
                          maxLength: 16
                        maxUtilization:
                          description: 'The fullest that Seawall plans to run a replica, when it chooses the headroom or has
                            learnt the capacity. Default: 90%.'
                          type: string
                          pattern: ^(100(\.0{1,6})?|[1-9][0-9]?(\.[0-9]{1,6})?|0\.[0-9]{0,5}[1-9]0{0,6})%$
                          maxLength: 16
                        wakesFromZero:
                          description: The rate is measured in front of the workload, at a gateway, so it is seen with no
                            replica running.
                          type: boolean
                          default: false
                      required:
                      - query
                      x-kubernetes-validations:
                      - rule: has(self.targetPerReplica) || has(self.capacityPerReplica) || has(self.utilizationQuery)
                        message: give at least one of targetPerReplica, capacityPerReplica, utilizationQuery
                      - rule: '!self.wakesFromZero || !has(self.countedAt) || self.countedAt == ''Gateway'''
                        message: wakesFromZero needs a rate that is counted at a gateway, so countedAt must not be Pods
                    activeConnections:
                      description: Scale on open connections or requests in flight.
                      type: object
                      properties:
                        query:
                          description: 'PromQL that gives one number: connections over all replicas.'
                          type: string
                          minLength: 1
                          maxLength: 8192
                        targetPerReplica:
                          description: Connections to aim for on each replica.
                          type: number
                          maximum: 1000000000000000
                          exclusiveMinimum: true
                          minimum: 1.0e-06
                      required:
                      - query
                      - targetPerReplica
                    queueDepth:
                      description: 'Scale on a queue: enough replicas for its arrivals, plus enough to drain its backlog in
                        time.'
                      type: object
                      properties:
                        query:
                          description: 'PromQL that gives one number: messages in the queue.'
                          type: string
                          minLength: 1
                          maxLength: 8192
                        throughputPerReplica:
                          description: Messages a second that one busy replica completes. With arrivalRateQuery it is optional,
                            and is corrected.
                          type: number
                          maximum: 1000000000000000
                          exclusiveMinimum: true
                          minimum: 1.0e-06
                        targetPerReplica:
                          description: Messages to hold for each replica, in place of throughputPerReplica. Suits long jobs;
                            swings on steady flows.
                          type: number
                          maximum: 1000000000000000
                          exclusiveMinimum: true
                          minimum: 1.0e-06
                        drainWithin:
                          description: How soon a backlog should be gone.
                          type: string
                          pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                          maxLength: 80
                          x-kubernetes-validations:
                          - rule: 'self.contains(''d'') ? self.matches(''[1-9]'') : duration(self) >= duration(''1ms'')'
                            message: must be at least 1ms
                          default: 2m
                        arrivalRateQuery:
                          description: PromQL that gives messages arriving a second. Without it, arrivals are inferred from
                            the depth.
                          type: string
                          minLength: 1
                          maxLength: 8192
                      required:
                      - query
                      x-kubernetes-validations:
                      - rule: has(self.targetPerReplica) != (has(self.throughputPerReplica) || has(self.arrivalRateQuery))
                        message: give throughputPerReplica, arrivalRateQuery or both, or else targetPerReplica alone
                    prometheus:
                      description: 'A server from the controller''s --prometheus-servers. Default: the server of the policy''s
                        namespace.'
                      type: string
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    absentMeansZero:
                      description: Read an empty result as 0, for exporters that drop idle series. A lost exporter then looks
                        idle too.
                      type: boolean
                      default: false
                    whenBlind:
                      description: A count to rise to while a signal has no data. It never lowers the count.
                      type: object
                      properties:
                        replicas:
                          description: The count to rise to.
                          type: integer
                          maximum: 100000
                          minimum: 0
                        after:
                          description: How long the signal must have had no data.
                          type: string
                          pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                          maxLength: 80
                          default: 1m
                      required:
                      - replicas
                  required:
                  - name
                  x-kubernetes-validations:
                  - rule: '[has(self.requestRate), has(self.activeConnections), has(self.queueDepth)].exists_one(given, given)'
                    message: give exactly one of requestRate, activeConnections, queueDepth
                minItems: 1
                maxItems: 16
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              scaleIn:
                description: When and how fast low load removes replicas.
                type: object
                properties:
                  sustainedFor:
                    description: How long every signal must have been seen, fresh and low.
                    type: string
                    pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                    maxLength: 80
                    default: 5m
                  stepPercent:
                    description: The most replicas to remove within stepEvery, as a percentage. One may always go.
                    type: integer
                    maximum: 100
                    minimum: 1
                    default: 25
                  stepEvery:
                    description: The period that stepPercent applies to.
                    type: string
                    pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                    maxLength: 80
                    x-kubernetes-validations:
                    - rule: 'self.contains(''d'') ? self.matches(''[1-9]'') : duration(self) >= duration(''1ms'')'
                      message: must be at least 1ms
                    default: 1m
                  busyPodsQuery:
                    description: 'PromQL that gives a series for each pod, with the label `pod`: the work that it has. Idle
                      pods (0) go first.'
                    type: string
                    minLength: 1
                    maxLength: 8192
                default: {}
              scaleOut:
                description: A limit on how fast load adds replicas. Without it, there is none.
                type: object
                properties:
                  stepPercent:
                    description: The most replicas to add within stepEvery, as a percentage. One may always be added.
                    type: integer
                    maximum: 100000
                    minimum: 1
                    default: 100
                  stepEvery:
                    description: The period that stepPercent applies to.
                    type: string
                    pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                    maxLength: 80
                    x-kubernetes-validations:
                    - rule: 'self.contains(''d'') ? self.matches(''[1-9]'') : duration(self) >= duration(''1ms'')'
                      message: must be at least 1ms
                    default: 1m
              forecast:
                description: Add replicas ahead of rises that recur, and keep spare ones for load that has proved bursty.
                type: boolean
                default: true
              schedules:
                description: Floors for known events.
                type: array
                items:
                  description: A floor for a known event. Seawall starts early, so that the replicas are ready when it begins.
                  type: object
                  properties:
                    name:
                      description: What reasons call this schedule.
                      type: string
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    start:
                      description: When it begins, as five cron fields, such as `0 8 * * MON-FRI`.
                      type: string
                      maxLength: 128
                      pattern: ^\s*\S+(\s+\S+){4}\s*$
                    end:
                      description: When it ends, as five cron fields.
                      type: string
                      maxLength: 128
                      pattern: ^\s*\S+(\s+\S+){4}\s*$
                    duration:
                      description: How long it lasts, in place of end.
                      type: string
                      pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                      maxLength: 80
                      x-kubernetes-validations:
                      - rule: 'self.contains(''d'') ? self.matches(''[1-9]'') : duration(self) >= duration(''1ms'')'
                        message: must be at least 1ms
                    timeZone:
                      description: The IANA time zone in which start and end are read.
                      type: string
                      maxLength: 64
                      default: UTC
                    minReplicas:
                      description: The count to keep meanwhile, within maxReplicas and every quota.
                      type: integer
                      maximum: 100000
                      minimum: 0
                  required:
                  - name
                  - start
                  - minReplicas
                  x-kubernetes-validations:
                  - rule: '[has(self.end), has(self.duration)].exists_one(given, given)'
                    message: give exactly one of end, duration
                maxItems: 32
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              breakers:
                description: Circuit breakers whose opening means an outage, not demand.
                type: array
                items:
                  description: A circuit breaker in the workload, which guards its calls to one dependency.
                  type: object
                  properties:
                    name:
                      description: What status, Events and metrics call this breaker.
                      type: string
                      maxLength: 63
                      pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                    resilience4j:
                      description: Resilience4j's state gauge. forced_open counts as open; disabled and metrics_only count
                        as closed.
                      type: object
                      properties:
                        scope:
                          description: OwnPods counts only series of the target's own pods. AllSeries counts every series
                            that matches.
                          type: string
                          enum:
                          - OwnPods
                          - AllSeries
                          default: OwnPods
                        podLabel:
                          description: The label that holds the pod's name.
                          type: string
                          maxLength: 128
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$
                          default: pod
                        namespaceLabel:
                          description: The label that holds the pod's namespace.
                          type: string
                          maxLength: 128
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$
                          default: namespace
                        metricLabels:
                          description: 'Labels that pick out this breaker''s series, such as `name: payments`.'
                          type: object
                          minProperties: 1
                          maxProperties: 16
                          x-kubernetes-validations:
                          - rule: self.all(key, size(key) <= 128 && key.matches(r'^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$'))
                            message: each key must match ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$ and have at most 128
                              characters
                          additionalProperties:
                            type: string
                            maxLength: 1024
                      required:
                      - metricLabels
                    aspnetHealthCheck:
                      description: 'An ASP.NET Core health check: unhealthy is open, degraded is half-open, healthy is closed.'
                      type: object
                      properties:
                        scope:
                          description: OwnPods counts only series of the target's own pods. AllSeries counts every series
                            that matches.
                          type: string
                          enum:
                          - OwnPods
                          - AllSeries
                          default: OwnPods
                        podLabel:
                          description: The label that holds the pod's name.
                          type: string
                          maxLength: 128
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$
                          default: pod
                        namespaceLabel:
                          description: The label that holds the pod's namespace.
                          type: string
                          maxLength: 128
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$
                          default: namespace
                        metricLabels:
                          description: 'Labels that pick out this breaker''s series, such as `name: payments`.'
                          type: object
                          minProperties: 1
                          maxProperties: 16
                          x-kubernetes-validations:
                          - rule: self.all(key, size(key) <= 128 && key.matches(r'^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$'))
                            message: each key must match ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$ and have at most 128
                              characters
                          additionalProperties:
                            type: string
                            maxLength: 1024
                      required:
                      - metricLabels
                    envoy:
                      description: Envoy's or Istio's outlier ejection. A full concurrency cap is saturation, and does not
                        count.
                      type: object
                      properties:
                        scope:
                          description: OwnPods counts only series of the target's own pods. AllSeries counts every series
                            that matches.
                          type: string
                          enum:
                          - OwnPods
                          - AllSeries
                          default: OwnPods
                        podLabel:
                          description: The label that holds the pod's name.
                          type: string
                          maxLength: 128
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$
                          default: pod
                        namespaceLabel:
                          description: The label that holds the pod's namespace.
                          type: string
                          maxLength: 128
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$
                          default: namespace
                        metricLabels:
                          description: 'Labels that pick out this breaker''s series, such as `name: payments`.'
                          type: object
                          minProperties: 1
                          maxProperties: 16
                          x-kubernetes-validations:
                          - rule: self.all(key, size(key) <= 128 && key.matches(r'^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$'))
                            message: each key must match ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$ and have at most 128
                              characters
                          additionalProperties:
                            type: string
                            maxLength: 1024
                        minEjectedShare:
                          description: A pod counts as open once its proxy has ejected this share of the dependency's hosts,
                            or has tried to.
                          type: number
                          maximum: 1
                          exclusiveMinimum: true
                          default: 0.1
                          minimum: 0
                      required:
                      - metricLabels
                    custom:
                      description: Any PromQL, with a map from its values to states. Series with no pod label count as they
                        are.
                      type: object
                      properties:
                        scope:
                          description: OwnPods counts only series of the target's own pods. AllSeries counts every series
                            that matches.
                          type: string
                          enum:
                          - OwnPods
                          - AllSeries
                          default: OwnPods
                        podLabel:
                          description: The label that holds the pod's name.
                          type: string
                          maxLength: 128
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$
                          default: pod
                        namespaceLabel:
                          description: The label that holds the pod's namespace.
                          type: string
                          maxLength: 128
                          pattern: ^[a-zA-Z_][a-zA-Z0-9_]*(\.[-a-zA-Z0-9_./]+)?$
                          default: namespace
                        query:
                          description: PromQL that gives a series for each pod, or one for the whole workload.
                          type: string
                          minLength: 1
                          maxLength: 8192
                        states:
                          description: 'The state that each value means, such as `"0": closed`. Any other value is unknown.'
                          type: object
                          minProperties: 1
                          maxProperties: 16
                          x-kubernetes-validations:
                          - rule: self.exists(value, self[value] == 'open')
                            message: no value means open
                          - rule: self.all(key, size(key) <= 32 && key.matches(r'^-?[0-9]+(\.[0-9]+)?$'))
                            message: each key must match ^-?[0-9]+(\.[0-9]+)?$ and have at most 32 characters
                          additionalProperties:
                            type: string
                            enum:
                            - closed
                            - open
                            - halfOpen
                            - unknown
                        callsQuery:
                          description: PromQL that gives the calls a second that the app makes through the breaker. A failing
                            trial then ends early.
                          type: string
                          minLength: 1
                          maxLength: 8192
                      required:
                      - query
                      - states
                    failureRatio:
                      description: Seawall runs the breaker itself, from call rates, for apps that have no breaker library.
                      type: object
                      properties:
                        failureQuery:
                          description: 'PromQL that gives one number: failed (or slow) calls a second. An empty result is
                            no failures.'
                          type: string
                          minLength: 1
                          maxLength: 8192
                        totalQuery:
                          description: 'PromQL that gives one number: all calls a second.'
                          type: string
                          minLength: 1
                          maxLength: 8192
                        threshold:
                          description: The share of failed calls at which the breaker opens.
                          type: number
                          maximum: 1
                          exclusiveMinimum: true
                          default: 0.5
                          minimum: 0
                        minimumThroughput:
                          description: Calls that the sampling window must hold before the breaker may open.
                          type: number
                          maximum: 1000000000000000
                          exclusiveMinimum: true
                          default: 20
                          minimum: 1.0e-06
                        samplingWindow:
                          description: How far back calls are counted.
                          type: string
                          pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                          maxLength: 80
                          x-kubernetes-validations:
                          - rule: 'self.contains(''d'') ? self.matches(''[1-9]'') : duration(self) >= duration(''1ms'')'
                            message: must be at least 1ms
                          default: 30s
                        breakDuration:
                          description: How long the breaker stays open before it judges trial calls.
                          type: string
                          pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                          maxLength: 80
                          x-kubernetes-validations:
                          - rule: 'self.contains(''d'') ? self.matches(''[1-9]'') : duration(self) >= duration(''1ms'')'
                            message: must be at least 1ms
                          default: 30s
                        halfOpenTrials:
                          description: Calls to see while half-open before closing or opening again.
                          type: number
                          maximum: 1000000000000000
                          exclusiveMinimum: true
                          default: 10
                          minimum: 1.0e-06
                      required:
                      - failureQuery
                      - totalQuery
                    openPodShare:
                      description: The workload counts as open once this share of its pods is. Pods too new to have tripped
                        do not dilute it.
                      type: number
                      maximum: 1
                      exclusiveMinimum: true
                      default: 0.5
                      minimum: 0
                    recoverAfter:
                      description: How long the breaker must stay closed, once a call or a trial has shown that the dependency
                        works.
                      type: string
                      pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                      maxLength: 80
                      default: 30s
                    whenOpen:
                      description: What holds from the breaker's opening until the workload has recovered.
                      type: object
                      properties:
                        maxReplicas:
                          description: The bulkhead quota. A larger workload shrinks to it at once, though never under minReplicas.
                          type: integer
                          maximum: 100000
                          minimum: 1
                        flags:
                          description: Flags, by name, in the ConfigMap `<policy>-flags`.
                          type: object
                          maxProperties: 32
                          x-kubernetes-validations:
                          - rule: self.all(key, size(key) <= 63 && key.matches(r'^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))
                            message: each key must match ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$ and have at most 63 characters
                          - rule: '!(''flags.flagd.json'' in self)'
                            message: flags.flagd.json is the key that holds all flags
                          additionalProperties:
                            description: A value that apps read, switched during an incident or an overload.
                            type: object
                            properties:
                              normal:
                                description: 'The value while all is well: a boolean, a number or a string.'
                                x-kubernetes-preserve-unknown-fields: true
                                maxLength: 1024
                              degraded:
                                description: The value during the incident or the overload, of the same type.
                                x-kubernetes-preserve-unknown-fields: true
                                maxLength: 1024
                            required:
                            - normal
                            - degraded
                            anyOf:
                            - properties:
                                normal:
                                  enum:
                                  - true
                                  - false
                                degraded:
                                  enum:
                                  - true
                                  - false
                            - properties:
                                normal:
                                  not:
                                    minimum: 1
                                    maximum: 0
                                degraded:
                                  not:
                                    minimum: 1
                                    maximum: 0
                            - properties:
                                normal:
                                  not:
                                    minLength: 1
                                    maxLength: 0
                                degraded:
                                  not:
                                    minLength: 1
                                    maxLength: 0
                        trialAfter:
                          description: With no sign of trial calls for this long (60s or more), flags are restored for a trial.
                            It then doubles.
                          type: string
                          pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                          maxLength: 80
                          x-kubernetes-validations:
                          - rule: 'self.contains(''d'') ? self.matches(''[1-9]'') : duration(self) >= duration(''60s'')'
                            message: must be at least 60s
                          default: 1m
                        trialFor:
                          description: The longest that a trial lasts. It must outlast the time that apps take to see a flag
                            change.
                          type: string
                          pattern: ^([0-9]{1,6}(\.[0-9]{1,6})?(ms|s|m|h)|[0-9]{1,5}(\.[0-9]{1,6})?d){1,5}$
                          maxLength: 80
                          x-kubernetes-validations:
                          - rule: 'self.contains(''d'') ? self.matches(''[1-9]'') : duration(self) >= duration(''1ms'')'
                            message: must be at least 1ms
                          default: 30s
                      default: {}
                  required:
                  - name
                  x-kubernetes-validations:
                  - rule: '[has(self.resilience4j), has(self.aspnetHealthCheck), has(self.envoy), has(self.custom), has(self.failureRatio)].exists_one(given,
                      given)'
                    message: give exactly one of resilience4j, aspnetHealthCheck, envoy, custom, failureRatio
                maxItems: 16
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - name
              whenOverloaded:
                description: What holds while requests need more than the ready replicas can serve.
                type: object
                properties:
                  flags:
                    description: Flags, by name, in the ConfigMap `<policy>-flags`. An open breaker's value wins where both
                      name a flag.
                    type: object
                    maxProperties: 32
                    x-kubernetes-validations:
                    - rule: self.all(key, size(key) <= 63 && key.matches(r'^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$'))
                      message: each key must match ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$ and have at most 63 characters
                    - rule: '!(''flags.flagd.json'' in self)'
                      message: flags.flagd.json is the key that holds all flags
                    additionalProperties:
                      description: A value that apps read, switched during an incident or an overload.
                      type: object
                      properties:
                        normal:
                          description: 'The value while all is well: a boolean, a number or a string.'
                          x-kubernetes-preserve-unknown-fields: true
                          maxLength: 1024
                        degraded:
                          description: The value during the incident or the overload, of the same type.
                          x-kubernetes-preserve-unknown-fields: true
                          maxLength: 1024
                      required:
                      - normal
                      - degraded
                      anyOf:
                      - properties:
                          normal:
                            enum:
                            - true
                            - false
                          degraded:
                            enum:
                            - true
                            - false
                      - properties:
                          normal:
                            not:
                              minimum: 1
                              maximum: 0
                          degraded:
                            not:
                              minimum: 1
                              maximum: 0
                      - properties:
                          normal:
                            not:
                              minLength: 1
                              maxLength: 0
                          degraded:
                            not:
                              minLength: 1
                              maxLength: 0
                required:
                - flags
            required:
            - scaleTargetRef
            - maxReplicas
            - signals
            x-kubernetes-validations:
            - rule: self.minReplicas <= self.maxReplicas
              message: minReplicas (2 unless given) must not be above maxReplicas
            - rule: self.minReplicas > 0 || self.signals.exists(s, has(s.queueDepth) || (has(s.requestRate) && s.requestRate.wakesFromZero))
              message: 'minReplicas: 0 needs a signal that can wake the workload: queueDepth, or requestRate with wakesFromZero'
            - rule: '!has(self.whenOverloaded) || self.signals.exists(s, has(s.requestRate))'
              message: whenOverloaded needs a requestRate signal
          status:
            description: What Seawall sees, what it has decided and why.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this describes; -1 until the controller has seen it.
                type: integer
                default: -1
              readAt:
                description: When the readings and the reason in this status were taken.
                type: string
                format: date-time
              currentReplicas:
                description: The workload's replica count.
                type: integer
              readyReplicas:
                description: How many of them are ready.
                type: integer
              desiredReplicas:
                description: The count that Seawall wants. In Observe mode, the count that it would have set.
                type: integer
              reason:
                description: Why the count is what it is.
                type: string
              limit:
                description: The limit that binds, if any.
                type: string
              nextScaleIn:
                description: When and to what the count will next fall, if load stays as it is.
                type: object
                properties:
                  time:
                    description: When.
                    type: string
                    format: date-time
                  replicas:
                    description: To how many.
                    type: integer
                required:
                - time
                - replicas
              signals:
                description: Each signal's value and what it asks for.
                type: array
                items:
                  description: A signal's latest reading.
                  type: object
                  properties:
                    name:
                      description: The signal's name.
                      type: string
                    value:
                      description: What its query gave. Absent when there is no data.
                      type: number
                    replicas:
                      description: The replicas that it asks for.
                      type: integer
                    message:
                      description: The arithmetic, or why there is no data.
                      type: string
                    capacity:
                      description: What one replica can serve.
                      type: object
                      properties:
                        perReplica:
                          description: The most load that one replica can serve.
                          type: number
                        source:
                          description: 'Where the figure came from: Policy, Utilization, Saturation or Backlog.'
                          type: string
                        target:
                          description: The load that each replica is sized for.
                          type: number
                        drift:
                          description: 'How far the figure is from the policy''s own: -0.5 is half as much. Absent if the
                            policy has no figure.'
                          type: number
                      required:
                      - perReplica
                      - source
                      - target
                  required:
                  - name
              breakers:
                description: Each breaker's state.
                type: array
                items:
                  description: A breaker's state over the workload's pods.
                  type: object
                  properties:
                    name:
                      description: The breaker's name.
                      type: string
                    state:
                      description: Its state now.
                      type: string
                      enum:
                      - closed
                      - open
                      - halfOpen
                      - unknown
                    incident:
                      description: It has opened and the workload has not yet recovered.
                      type: boolean
                      default: false
                    message:
                      description: The pods behind the state, and what happens next.
                      type: string
                  required:
                  - name
                  - state
              flags:
                description: Each flag's value, as its ConfigMap key holds it.
                type: object
                additionalProperties:
                  type: string
              pin:
                description: The pin in force.
                type: object
                properties:
                  replicas:
                    description: The pinned count.
                    type: integer
                  until:
                    description: When it expires.
                    type: string
                    format: date-time
                required:
                - replicas
                - until
              rival:
                description: The other autoscaler that has the target. currentReplicas is then its count.
                type: string
              recentChanges:
                description: The last few changes, newest first.
                type: array
                items:
                  description: A change of the replica count that Seawall made, or in Observe mode would have made.
                  type: object
                  properties:
                    time:
                      description: When.
                      type: string
                      format: date-time
                    fromReplicas:
                      description: The count before.
                      type: integer
                    toReplicas:
                      description: The count after.
                      type: integer
                    reason:
                      description: Why.
                      type: string
                  required:
                  - time
                  - fromReplicas
                  - toReplicas
                  - reason
              conditions:
                description: Ready (configuration only), MetricsAvailable, Limited, Saturated and BreakerOpen. Others only
                  while true.
                type: array
                items:
                  description: One aspect of the resource's health.
                  type: object
                  properties:
                    type:
                      description: Which aspect.
                      type: string
                    status:
                      description: Whether it holds.
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, in full.
                      type: string
                    lastTransitionTime:
                      description: When status last changed.
                      type: string
                      format: date-time
                    observedGeneration:
                      description: The generation of the spec that this describes.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
              controller:
                description: The Lease of the controller that wrote this status, as namespace/name.
                type: string
              lastValidSpec:
                description: 'Only while the spec is invalid: the last valid one, as JSON. Seawall goes on with it, also after
                  a restart.'
                type: string
              state:
                description: What a restart must remember. Opaque and versioned.
                type: string
            default:
              observedGeneration: -1
        required:
        - spec
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bulkheads.seawall.dev
spec:
  group: seawall.dev
  scope: Namespaced
  names:
    kind: Bulkhead
    listKind: BulkheadList
    plural: bulkheads
    singular: bulkhead
    shortNames:
    - bh
    categories:
    - seawall
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Capacity
      type: number
      jsonPath: .spec.capacity
      description: How much there is.
    - name: Used
      type: number
      jsonPath: .status.used
      description: What the members hold.
    - name: Wanted
      type: number
      jsonPath: .status.wanted
      description: What the members would use with no quota.
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      description: Whether the configuration works.
    - name: Limited
      type: string
      jsonPath: .status.conditions[?(@.type=="Limited")].status
      description: Whether a member gets less than it wants.
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      description: How long ago this was created.
    schema:
      openAPIV3Schema:
        description: Shares a limited resource, such as a database's connections, between the workloads of several policies.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A limited resource and the workloads that share it.
            type: object
            properties:
              capacity:
                description: 'How much there is, in any unit: database connections, licences, GPUs, replicas.'
                type: number
                maximum: 1000000000000000
                exclusiveMinimum: true
                minimum: 1.0e-06
              members:
                description: The policies that share it.
                type: array
                items:
                  description: A policy's place in the Bulkhead.
                  type: object
                  properties:
                    policy:
                      description: A ScalingPolicy in the same namespace.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    costPerReplica:
                      description: The units of capacity that each replica uses.
                      type: number
                      maximum: 1000000000000000
                      exclusiveMinimum: true
                      default: 1
                      minimum: 1.0e-06
                    guaranteed:
                      description: Units of capacity that this member can always have for its load. While it does not need
                        them, they are lent.
                      type: number
                      maximum: 1000000000000000
                      minimum: 0
                      default: 0
                    weight:
                      description: This member's share of what is left after floors and guarantees.
                      type: number
                      maximum: 1000000000000000
                      exclusiveMinimum: true
                      default: 1
                      minimum: 1.0e-06
                  required:
                  - policy
                minItems: 1
                maxItems: 256
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - policy
            required:
            - capacity
            - members
            x-kubernetes-validations:
            - rule: self.members.map(m, double(m.guaranteed)).sum() <= double(self.capacity) + 1e-09
              message: the members' guarantees add up to more than the capacity
          status:
            description: Who uses the capacity.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this describes; -1 until the controller has seen it.
                type: integer
                default: -1
              used:
                description: Units that the members hold.
                type: number
              wanted:
                description: Units that the members want.
                type: number
              members:
                description: Each member's share.
                type: array
                items:
                  description: A member's share, in units of the capacity.
                  type: object
                  properties:
                    namespace:
                      description: In a ClusterBulkhead, the policy's namespace.
                      type: string
                    policy:
                      description: The member's policy.
                      type: string
                    wants:
                      description: What it would use with no quota.
                      type: number
                    holds:
                      description: What it uses now.
                      type: number
                    borrowed:
                      description: What it holds beyond its floor and its guarantee.
                      type: number
                    target:
                      description: Its workload. If the policy is deleted, the workload's replicas are still counted.
                      type: object
                      properties:
                        apiVersion:
                          description: The workload's API group and version.
                          type: string
                          maxLength: 253
                          pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                          default: apps/v1
                        kind:
                          description: The workload's kind.
                          type: string
                          maxLength: 63
                          pattern: ^[A-Za-z][A-Za-z0-9]*$
                          default: Deployment
                        name:
                          description: The workload's name.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      required:
                      - name
                  required:
                  - policy
                  - wants
                  - holds
                  - borrowed
              conditions:
                description: Ready (configuration only), Limited and MembersMissing.
                type: array
                items:
                  description: One aspect of the resource's health.
                  type: object
                  properties:
                    type:
                      description: Which aspect.
                      type: string
                    status:
                      description: Whether it holds.
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, in full.
                      type: string
                    lastTransitionTime:
                      description: When status last changed.
                      type: string
                      format: date-time
                    observedGeneration:
                      description: The generation of the spec that this describes.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
            default:
              observedGeneration: -1
        required:
        - spec
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterbulkheads.seawall.dev
spec:
  group: seawall.dev
  scope: Cluster
  names:
    kind: ClusterBulkhead
    listKind: ClusterBulkheadList
    plural: clusterbulkheads
    singular: clusterbulkhead
    shortNames:
    - cbh
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Capacity
      type: number
      jsonPath: .spec.capacity
      description: How much there is.
    - name: Used
      type: number
      jsonPath: .status.used
      description: What the members hold.
    - name: Wanted
      type: number
      jsonPath: .status.wanted
      description: What the members would use with no quota.
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      description: Whether the configuration works.
    - name: Limited
      type: string
      jsonPath: .status.conditions[?(@.type=="Limited")].status
      description: Whether a member gets less than it wants.
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      description: How long ago this was created.
    schema:
      openAPIV3Schema:
        description: A Bulkhead whose members are in several namespaces. Only cluster administrators may write one.
        type: object
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: A limited resource and the workloads that share it, in any namespaces.
            type: object
            properties:
              capacity:
                description: 'How much there is, in any unit: database connections, licences, GPUs, replicas.'
                type: number
                maximum: 1000000000000000
                exclusiveMinimum: true
                minimum: 1.0e-06
              members:
                description: The policies that share it.
                type: array
                items:
                  description: A policy's place in the ClusterBulkhead.
                  type: object
                  properties:
                    policy:
                      description: A ScalingPolicy.
                      type: string
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    costPerReplica:
                      description: The units of capacity that each replica uses.
                      type: number
                      maximum: 1000000000000000
                      exclusiveMinimum: true
                      default: 1
                      minimum: 1.0e-06
                    guaranteed:
                      description: Units of capacity that this member can always have for its load. While it does not need
                        them, they are lent.
                      type: number
                      maximum: 1000000000000000
                      minimum: 0
                      default: 0
                    weight:
                      description: This member's share of what is left after floors and guarantees.
                      type: number
                      maximum: 1000000000000000
                      exclusiveMinimum: true
                      default: 1
                      minimum: 1.0e-06
                    namespace:
                      description: The policy's namespace.
                      type: string
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  required:
                  - policy
                  - namespace
                minItems: 1
                maxItems: 256
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - namespace
                - policy
            required:
            - capacity
            - members
            x-kubernetes-validations:
            - rule: self.members.map(m, double(m.guaranteed)).sum() <= double(self.capacity) + 1e-09
              message: the members' guarantees add up to more than the capacity
          status:
            description: Who uses the capacity.
            type: object
            properties:
              observedGeneration:
                description: The generation of the spec that this describes; -1 until the controller has seen it.
                type: integer
                default: -1
              used:
                description: Units that the members hold.
                type: number
              wanted:
                description: Units that the members want.
                type: number
              members:
                description: Each member's share.
                type: array
                items:
                  description: A member's share, in units of the capacity.
                  type: object
                  properties:
                    namespace:
                      description: In a ClusterBulkhead, the policy's namespace.
                      type: string
                    policy:
                      description: The member's policy.
                      type: string
                    wants:
                      description: What it would use with no quota.
                      type: number
                    holds:
                      description: What it uses now.
                      type: number
                    borrowed:
                      description: What it holds beyond its floor and its guarantee.
                      type: number
                    target:
                      description: Its workload. If the policy is deleted, the workload's replicas are still counted.
                      type: object
                      properties:
                        apiVersion:
                          description: The workload's API group and version.
                          type: string
                          maxLength: 253
                          pattern: ^([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+$
                          default: apps/v1
                        kind:
                          description: The workload's kind.
                          type: string
                          maxLength: 63
                          pattern: ^[A-Za-z][A-Za-z0-9]*$
                          default: Deployment
                        name:
                          description: The workload's name.
                          type: string
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      required:
                      - name
                  required:
                  - policy
                  - wants
                  - holds
                  - borrowed
              conditions:
                description: Ready (configuration only), Limited and MembersMissing.
                type: array
                items:
                  description: One aspect of the resource's health.
                  type: object
                  properties:
                    type:
                      description: Which aspect.
                      type: string
                    status:
                      description: Whether it holds.
                      type: string
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, in full.
                      type: string
                    lastTransitionTime:
                      description: When status last changed.
                      type: string
                      format: date-time
                    observedGeneration:
                      description: The generation of the spec that this describes.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys:
                - type
            default:
              observedGeneration: -1
        required:
        - spec
