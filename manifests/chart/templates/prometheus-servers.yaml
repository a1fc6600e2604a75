{{- if .Values.prometheus.servers }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "seawall.name" . }}-servers
  namespace: {{ .Release.Namespace | quote }}
  {{- include "seawall.labels" . | nindent 2 }}
data:
  servers.yaml: |
    {{- pick (include "seawall.servers" . | fromYaml) "servers" | toYaml | nindent 4 }}
{{- end }}
