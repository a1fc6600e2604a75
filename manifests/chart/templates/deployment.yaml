{{- $prometheus := .Values.prometheus }}
{{- $secrets := dict "token" $prometheus.tokenSecret "password" $prometheus.passwordSecret "ca" $prometheus.caSecret "client" $prometheus.clientCertificateSecret }}
{{- include "seawall.checkPrometheus" (dict "values" $prometheus "at" "prometheus") }}
{{- $annotations := .Values.podAnnotations }}
{{- if $prometheus.servers }}
{{- $servers := include "seawall.servers" . }}
{{- $secrets = merge $secrets (fromYaml $servers).secrets }}
{{- /* The file is read at the start, so a change must replace the pods. */}}
{{- $annotations = merge (dict "checksum/prometheus-servers" (sha256sum $servers)) $annotations }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "seawall.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      {{- include "seawall.selector" . | nindent 6 }}
  template:
    metadata:
      {{- include "seawall.labels" . | nindent 6 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "seawall.name" . }}
      # Otherwise the Service named seawall would fill the environment with SEAWALL_ variables.
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "seawall.selector" $ | nindent 14 }}
        {{- end }}
      {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: seawall
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --listen=0.0.0.0:8080
            - --log-format=json
            - --log-level={{ .Values.logLevel }}
            {{- range .Values.watchNamespaces | uniq }}
            - --namespace={{ . }}
            {{- end }}
            {{- if not .Values.annotatePods }}
            - --no-annotate-pods
            {{- end }}
            {{- if $prometheus.tokenSecret }}
            - --prometheus-token-file=/etc/seawall/token/token
            {{- end }}
            {{- if $prometheus.passwordSecret }}
            - {{ printf "--prometheus-username=%s" $prometheus.username | quote }}
            - --prometheus-password-file=/etc/seawall/password/password
            {{- end }}
            {{- if $prometheus.caSecret }}
            - --prometheus-ca-file=/etc/seawall/ca/ca.crt
            {{- end }}
            {{- if $prometheus.clientCertificateSecret }}
            - --prometheus-cert-file=/etc/seawall/client/tls.crt
            - --prometheus-key-file=/etc/seawall/client/tls.key
            {{- end }}
            {{- range $name, $value := $prometheus.headers }}
            - {{ printf "--prometheus-header=%s: %s" $name $value | quote }}
            {{- end }}
            {{- if $prometheus.insecure }}
            - --prometheus-insecure
            {{- end }}
            {{- with $prometheus.minInterval }}
            - {{ printf "--prometheus-min-interval=%s" . | quote }}
            {{- end }}
            {{- if $prometheus.servers }}
            - --prometheus-servers=/etc/seawall/servers/servers.yaml
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: SEAWALL_LEASE_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            - name: SEAWALL_PROMETHEUS_URL
              value: {{ required "Set prometheus.url, for example to http://prometheus-operated.monitoring.svc:9090." $prometheus.url | quote }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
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
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- range $use, $secret := $secrets }}
            {{- if $secret }}
            - {name: prometheus-{{ $use }}, mountPath: /etc/seawall/{{ $use }}, readOnly: true}
            {{- end }}
            {{- end }}
            {{- if $prometheus.servers }}
            - {name: servers, mountPath: /etc/seawall/servers, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
        {{- with .Values.sidecars }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 16Mi}
        {{- range $use, $secret := $secrets }}
        {{- if $secret }}
        - name: prometheus-{{ $use }}
          secret: {secretName: {{ quote $secret }}}
        {{- end }}
        {{- end }}
        {{- if $prometheus.servers }}
        - name: servers
          configMap: {name: {{ include "seawall.name" . }}-servers}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
