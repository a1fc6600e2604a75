# Rendered from ../chart by `make generate`. Do not edit.
---
# Source: seawall/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: seawall
  namespace: "seawall-system"
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: seawall
      app.kubernetes.io/instance: "seawall"

---
# Source: seawall/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: seawall
  namespace: "seawall-system"
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"

---
# Source: seawall/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: seawall
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [seawall.dev]
    resources: [scalingpolicies, bulkheads]
    verbs: [get, list, watch]
  - apiGroups: [seawall.dev]
    resources: [scalingpolicies/status, bulkheads/status]
    verbs: [patch]
  - apiGroups: ["*"]
    resources: ["*/scale"]
    verbs: [get, patch]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, replicasets]
    verbs: [get, list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, get, patch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch, create, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [seawall.dev]
    resources: [clusterbulkheads]
    verbs: [get, list, watch]
  - apiGroups: [seawall.dev]
    resources: [clusterbulkheads/status]
    verbs: [patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
---
# Source: seawall/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: seawall-viewer
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [seawall.dev]
    resources: [scalingpolicies, bulkheads]
    verbs: [get, list, watch]
  - apiGroups: [seawall.dev]
    resources: [clusterbulkheads]
    verbs: [get, list, watch]
---
# Source: seawall/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: seawall-editor
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [seawall.dev]
    resources: [scalingpolicies, bulkheads]
    verbs: [get, list, watch, create, update, patch, delete]
  # A ClusterBulkhead limits other teams' workloads, so only a cluster administrator may write one.
  - apiGroups: [seawall.dev]
    resources: [clusterbulkheads]
    verbs: [get, list, watch]

---
# Source: seawall/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: seawall
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: seawall
subjects:
  - kind: ServiceAccount
    name: seawall
    namespace: "seawall-system"
---
# Source: seawall/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: seawall-leader
  namespace: "seawall-system"
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [seawall-pause]
    verbs: [get, list, watch]
---
# Source: seawall/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: seawall-leader
  namespace: "seawall-system"
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: seawall-leader
subjects:
  - kind: ServiceAccount
    name: seawall
    namespace: "seawall-system"

---
# Source: seawall/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: seawall
  namespace: "seawall-system"
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
spec:
  clusterIP: None
  # A controller that is not ready is the one whose metrics matter most.
  publishNotReadyAddresses: true
  ports:
    - {name: http, port: 8080, targetPort: http}
  selector:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"

---
# Source: seawall/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: seawall
  namespace: "seawall-system"
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: seawall
      app.kubernetes.io/instance: "seawall"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: seawall
        app.kubernetes.io/instance: "seawall"
        app.kubernetes.io/version: "0.2.0"
    spec:
      serviceAccountName: seawall
      # Otherwise the Service named seawall would fill the environment with SEAWALL_ variables.
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: seawall
              app.kubernetes.io/instance: "seawall"
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: seawall
              app.kubernetes.io/instance: "seawall"
      containers:
        - name: seawall
          image: "seawall:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --listen=0.0.0.0:8080
            - --log-format=json
            - --log-level=info
          env:
            - name: SEAWALL_LEASE_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: SEAWALL_PROMETHEUS_URL
              value: "http://prometheus-operated.monitoring.svc:9090"
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 16Mi}

---
# Source: seawall/templates/admission-policy.yaml
# RBAC cannot limit a patch to one field, nor a write to objects with a label. This does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: seawall
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods, configmaps]
  matchConditions:
    # In any namespace: Kustomize can move the ServiceAccount, but cannot rewrite this expression.
    - name: by-the-controller
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:seawall$')
  variables:
    - name: versions
      expression: "oldObject == null ? [object] : [oldObject, object]"
    - name: annotations
      expression: variables.versions.map(version, version.metadata.?annotations.orValue({}))
  validations:
    - message: >-
        Seawall may change nothing on a pod but the annotations
        seawall.dev/flags-version and controller.kubernetes.io/pod-deletion-cost.
      reason: Forbidden
      expression: >-
        request.resource.resource != 'pods' || (
          oldObject != null
          && object.spec == oldObject.spec
          && object.metadata.?labels == oldObject.metadata.?labels
          && object.metadata.?finalizers == oldObject.metadata.?finalizers
          && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
          && object.metadata.?generateName == oldObject.metadata.?generateName
          && variables.annotations.all(one, one.all(key,
            key in ['seawall.dev/flags-version', 'controller.kubernetes.io/pod-deletion-cost']
            || variables.annotations.all(other, other[?key] == one[?key]))))
    # The label holds only the start of a long policy's name.
    - message: Seawall may write only its own flag ConfigMaps.
      reason: Forbidden
      expression: >-
        request.resource.resource != 'configmaps' || variables.versions.all(version,
          version.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'seawall'
          && 'seawall.dev/policy' in version.metadata.labels
          && version.metadata.name.startsWith(version.metadata.labels['seawall.dev/policy'])
          && version.metadata.name.endsWith('-flags'))
---
# Source: seawall/templates/admission-policy.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: seawall
  labels:
    app.kubernetes.io/name: seawall
    app.kubernetes.io/instance: "seawall"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: seawall
  validationActions: [Deny]
