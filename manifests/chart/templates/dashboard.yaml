{{- if .Values.grafanaDashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "seawall.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  {{- include "seawall.labels" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  seawall.json: |
    {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
