{{/* What the controller may do wherever it scales. docs/security.md gives the reason for each right. */}}
{{- define "seawall.scalingRules" -}}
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
  verbs: [list, watch{{ if .Values.annotatePods }}, get, patch{{ end }}]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, patch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- if .Values.watchNamespaces }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list]
{{- else }}
{{ include "seawall.clusterRules" . }}
{{- end }}
{{- with .Values.rbac.extraRules }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* What concerns the whole cluster, even for a controller that scales in only some namespaces. */}}
{{- define "seawall.clusterRules" -}}
- apiGroups: [seawall.dev]
  resources: [clusterbulkheads]
  verbs: [get, list, watch]
- apiGroups: [seawall.dev]
  resources: [clusterbulkheads/status]
  verbs: [patch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list]
{{- end }}

{{/* What it may do in its own namespace. */}}
{{- define "seawall.leaderRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, create, update]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [seawall-pause]
  verbs: [get, list, watch]
{{- end }}

{{/* Gives the controller `rules` under `name`: in `namespace`, or everywhere if there is none. */}}
{{- define "seawall.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "seawall.labels" .root | nindent 2 }}
rules:
  {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "seawall.labels" .root | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "seawall.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
