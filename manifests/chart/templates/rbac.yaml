{{- $name := include "seawall.clusterName" . }}
{{- range .Values.watchNamespaces | uniq }}
{{- if not . }}{{ fail "watchNamespaces has an empty name, which would grant cluster-wide rights." }}{{ end }}
{{- include "seawall.grant" (dict "root" $ "name" $name "namespace" . "rules" "seawall.scalingRules") }}
{{- else }}
{{- include "seawall.grant" (dict "root" $ "name" $name "rules" "seawall.scalingRules") }}
{{- end }}
{{- $leader := printf "%s-leader" (include "seawall.name" .) }}
{{- include "seawall.grant" (dict "root" . "name" $leader "namespace" .Release.Namespace "rules" "seawall.leaderRules") }}
