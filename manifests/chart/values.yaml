image:
  # No image is published: build the Dockerfile, push the image to your registry, and name it here.
  repository: seawall
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

prometheus:
  # Required. May end in a path prefix, such as /prometheus for Mimir.
  url: ""
  # Each of these names a Secret in the release's namespace. The kubelet mounts it; Seawall cannot read Secrets.
  # A bearer token, under the key `token`.
  tokenSecret: ""
  # Basic auth: the user's name, and the password under the key `password`.
  username: ""
  passwordSecret: ""
  # A private certificate authority, under the key `ca.crt`.
  caSecret: ""
  # A client certificate, under the keys `tls.crt` and `tls.key`.
  clientCertificateSecret: ""
  # Extra headers, such as `X-Scope-OrgID: shop`. They show in the pod's arguments, so put no credential here.
  headers: {}
  # Turns off the check of Prometheus's certificate.
  insecure: false
  # Send each query at most this often, such as 30s, for a back end that bills by the query. Empty means no limit.
  minInterval: ""
  # More servers. Each has a name and a url, and may have any of the values above, and also:
  #   namespaces: [shop]     it is the default for these namespaces, and no other namespace may use it
  #   secretHeaders: {X-Api-Key: {name: shop-prometheus, key: api-key}}     headers whose values are in Secrets
  #   maxQps: 50             the most queries to send a second
  servers: []

# Empty means every namespace, with a ClusterRole. Otherwise only these, with a Role in each.
watchNamespaces: []

# Annotate running pods when their flags change, so that the kubelet refreshes the mounted ConfigMap at once.
# Also mark the idle pods before a scale-in, for policies with a busyPodsQuery. Without it the controller has no right
# to patch pods: a mounted flag can lag by two minutes, and Seawall cannot choose which pod a Deployment removes.
annotatePods: true

admissionPolicy:
  # Confines the controller to those two annotations and to its own ConfigMaps. Required while annotatePods is on.
  # With watchNamespaces, turning it off leaves the release with no cluster-wide object, and so blind to ClusterBulkheads.
  enabled: true

rbac:
  # Further rules for the controller, such as read access to a custom target.
  extraRules: []
  # Lets everyone with the built-in edit or admin role write policies, and everyone with view read them.
  # A policy's status shows the value of any query, so this also lets them read Prometheus.
  aggregateToDefaultRoles: false

serviceAccount:
  annotations: {}

replicas: 2
logLevel: info
# Further arguments of `seawall run`, such as --prometheus-max-qps=50.
extraArgs: []
extraEnv: []
# Further containers, such as the authenticating proxy of a managed Prometheus.
sidecars: []
extraVolumes: []
extraVolumeMounts: []

# No CPU limit: throttling would delay a scale-out.
resources:
  requests: {cpu: 100m, memory: 192Mi}
  limits: {memory: 512Mi}

podLabels: {}
podAnnotations: {}
# On OpenShift, which assigns its own ids, set runAsUser and runAsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

serviceMonitor:
  # Needs the Prometheus Operator's CRDs.
  enabled: false
  interval: 30s
  labels: {}

# monitoring/alerts.yaml as a PrometheusRule. Needs the Prometheus Operator's CRDs.
prometheusRule:
  enabled: false
  labels: {}

# monitoring/dashboard.json as a ConfigMap, with the label that Grafana's sidecar looks for.
grafanaDashboard:
  enabled: false

networkPolicy:
  enabled: false
  # Who may reach /metrics, as NetworkPolicy peers. Empty means anyone.
  metricsFrom: []
  # Where the controller may connect, as NetworkPolicy egress rules: DNS, the API server and Prometheus.
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
        - {port: 443, protocol: TCP}
        - {port: 6443, protocol: TCP}
        - {port: 9090, protocol: TCP}
