apiVersion: v1
data:
  flags.flagd.json: |
    {
      "$schema": "https://flagd.dev/schema/v0/flags.json",
      "flags": {
        "payments-enabled": {
          "defaultVariant": "degraded",
          "state": "ENABLED",
          "variants": {
            "degraded": false,
            "normal": true
          }
        }
      }
    }
  payments-enabled: "false"
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-04T15:47:34Z"
  labels:
    app.kubernetes.io/managed-by: seawall
    seawall.dev/policy: web
  name: web-flags
  namespace: shop
  resourceVersion: "326"
  uid: 476c8e32-eeac-4ac5-848b-e799f243476d
