apiVersion: v2
name: seawall
description: A Kubernetes autoscaler that scales on queues, requests and connections, and knows an outage from demand
type: application
version: 0.2.0
appVersion: 0.2.0
# ValidatingAdmissionPolicy is stable from 1.30.
kubeVersion: ">=1.30.0-0"
