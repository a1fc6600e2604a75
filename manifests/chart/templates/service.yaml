apiVersion: v1
kind: Service
metadata:
  {{- include "seawall.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  # A controller that is not ready is the one whose metrics matter most.
  publishNotReadyAddresses: true
  ports:
    - {name: http, port: 8080, targetPort: http}
  selector:
    {{- include "seawall.selector" . | nindent 4 }}
