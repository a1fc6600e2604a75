{{- define "seawall.name" -}}
{{- ternary .Release.Name (printf "%s-seawall" .Release.Name) (contains "seawall" .Release.Name) -}}
{{- end }}

{{/* Cluster-scoped objects carry the namespace, so that releases of one name in two namespaces do not collide. */}}
{{- define "seawall.clusterName" -}}
{{- include "seawall.name" . }}{{ if ne .Release.Namespace "seawall-system" }}-{{ .Release.Namespace }}{{ end -}}
{{- end }}

{{- define "seawall.selector" -}}
app.kubernetes.io/name: seawall
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "seawall.labels" -}}
labels:
  {{- include "seawall.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "seawall.metadata" -}}
name: {{ include "seawall.name" . }}
namespace: {{ .Release.Namespace | quote }}
{{ include "seawall.labels" . }}
{{- end }}
