apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "seawall.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "seawall.selector" . | nindent 6 }}
