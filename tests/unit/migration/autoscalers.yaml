apiVersion: v1
kind: List
items:
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    name: checkout
    namespace: shop
    resourceVersion: "812"
    labels:
      app.kubernetes.io/managed-by: Helm
  spec:
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: checkout
    minReplicas: 3
    maxReplicas: 40
    metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
    - type: Pods
      pods:
        metric: {name: http_requests_per_second}
        target: {type: AverageValue, averageValue: "80"}
    behavior:
      scaleDown:
        stabilizationWindowSeconds: 600
        selectPolicy: Max
        policies:
        - {type: Percent, value: 10, periodSeconds: 60}
      scaleUp:
        stabilizationWindowSeconds: 0
        selectPolicy: Max
        policies:
        - {type: Pods, value: 4, periodSeconds: 15}
        - {type: Percent, value: 100, periodSeconds: 15}
  status:
    currentReplicas: 5
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: search, namespace: shop}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: search}
    maxReplicas: 10
    metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata:
    name: keda-hpa-worker
    namespace: shop
    ownerReferences:
    - {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: worker}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
    maxReplicas: 30
- apiVersion: keda.sh/v1alpha1
  kind: ScaledObject
  metadata: {name: worker, namespace: shop}
  spec:
    scaleTargetRef: {name: worker}
    maxReplicaCount: 30
    pollingInterval: 15
    cooldownPeriod: 900
    fallback: {failureThreshold: 4, replicas: 6}
    triggers:
    - type: rabbitmq
      authenticationRef: {name: broker}
      metadata:
        host: amqp://guest:hunter2@rabbitmq:5672/
        queueName: orders
        mode: QueueLength
        value: "25"
        activationValue: "5"
    - type: cron
      metadata: {timezone: Europe/Berlin, start: 0 8 * * 1-5, end: 0 18 * * 1-5, desiredReplicas: "10"}
