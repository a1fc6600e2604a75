{{/* Fails on what is unsafe in one Prometheus's values. `at` says where they are. */}}
{{- define "seawall.checkPrometheus" -}}
{{- if ne (empty .values.username) (empty .values.passwordSecret) }}
{{- fail (printf "Basic auth needs both %s.username and %s.passwordSecret." .at .at) }}
{{- end }}
{{- if regexMatch "^[a-zA-Z]+://[^/]*@" .values.url }}
{{- fail (printf "%s.url would show its password to anyone who can read the release's objects: use %s.username and %s.passwordSecret." .at .at .at) }}
{{- end }}
{{- end }}

{{/*
prometheus.servers, as YAML with two keys: `servers` for --prometheus-servers, and `secrets`, which has the Secret to
mount at each folder under /etc/seawall.
*/}}
{{- define "seawall.servers" -}}
{{- $servers := list }}
{{- $secrets := dict }}
{{- $files := dict "token" (dict "tokenFile" "token") "password" (dict "passwordFile" "password") "ca" (dict "caFile" "ca.crt") "clientCertificate" (dict "certFile" "tls.crt" "keyFile" "tls.key") }}
{{- range $number, $given := .Values.prometheus.servers }}
{{- include "seawall.checkPrometheus" (dict "values" $given "at" (printf "prometheus.servers[%d]" $number)) }}
{{- $server := pick $given "name" "url" "namespaces" "username" "headers" "insecure" "maxQps" "minInterval" }}
{{- range $use, $keys := $files }}
{{- with get $given (printf "%sSecret" $use) }}
{{- $folder := printf "server-%d-%s" $number (kebabcase $use) }}
{{- $_ := set $secrets $folder . }}
{{- range $field, $key := $keys }}
{{- $_ := set $server $field (printf "/etc/seawall/%s/%s" $folder $key) }}
{{- end }}
{{- end }}
{{- end }}
{{- $headerFiles := dict }}
{{- range $header, $from := $given.secretHeaders }}
{{- $folder := printf "server-%d-header-%d" $number (len $headerFiles) }}
{{- $_ := set $secrets $folder $from.name }}
{{- $_ := set $headerFiles $header (printf "/etc/seawall/%s/%s" $folder $from.key) }}
{{- $_ := set $server "headerFiles" $headerFiles }}
{{- end }}
{{- $servers = append $servers $server }}
{{- end }}
{{- toYaml (dict "servers" $servers "secrets" $secrets) }}
{{- end }}
