{{- $name := include "seawall.clusterName" . }}
{{- range .Values.watchNamespaces | uniq }}
{{- if not . }}{{ fail "watchNamespaces has an empty name, which would grant cluster-wide rights." }}{{ end }}
{{- include "seawall.grant" (dict "root" $ "name" $name "namespace" . "rules" "seawall.scalingRules") }}
{{- else }}
{{- include "seawall.grant" (dict "root" $ "name" $name "rules" "seawall.scalingRules") }}
{{- end }}
{{- /* A release without the admission policy has no cluster-wide object, so that a team can install it alone. */}}
{{- if and .Values.watchNamespaces .Values.admissionPolicy.enabled }}
{{- include "seawall.grant" (dict "root" . "name" (printf "%s-cluster" $name) "rules" "seawall.clusterRules") }}
{{- end }}
{{- $leader := printf "%s-leader" (include "seawall.name" .) }}
{{- include "seawall.grant" (dict "root" . "name" $leader "namespace" .Release.Namespace "rules" "seawall.leaderRules") }}
