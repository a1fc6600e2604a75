{{- /* Bound to nobody: they are for the cluster's administrator to hand out. */}}
{{- if or (empty .Values.watchNamespaces) .Values.rbac.aggregateToDefaultRoles }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "seawall.clusterName" . }}-viewer
  {{- include "seawall.labels" . | nindent 2 }}
    {{- if .Values.rbac.aggregateToDefaultRoles }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [seawall.dev]
    resources: [scalingpolicies, bulkheads]
    verbs: [get, list, watch]
  - apiGroups: [seawall.dev]
    resources: [clusterbulkheads]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "seawall.clusterName" . }}-editor
  {{- include "seawall.labels" . | nindent 2 }}
    {{- if .Values.rbac.aggregateToDefaultRoles }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- end }}
rules:
  - apiGroups: [seawall.dev]
    resources: [scalingpolicies, bulkheads]
    verbs: [get, list, watch, create, update, patch, delete]
  # A ClusterBulkhead limits other teams' workloads, so only a cluster administrator may write one.
  - apiGroups: [seawall.dev]
    resources: [clusterbulkheads]
    verbs: [get, list, watch]
{{- end }}
