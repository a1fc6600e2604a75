# A service with long-lived requests, such as streams or WebSockets, sized on how many are open.
apiVersion: seawall.dev/v1alpha1
kind: ScalingPolicy
metadata:
  name: chat
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: chat}
  minReplicas: 2
  maxReplicas: 50
  signals:
    - name: sockets
      activeConnections:
        query: sum(http_server_active_requests{app="chat"})
        targetPerReplica: 200
  scaleIn:
    # Removing a replica drops its connections, so wait longer and take smaller steps than by default.
    sustainedFor: 10m
    stepPercent: 10
