{{- if .Values.admissionPolicy.enabled }}
# RBAC cannot limit a patch to one field, nor a write to objects with a label. This does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "seawall.clusterName" . }}
  {{- include "seawall.labels" . | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [pods, configmaps]
  matchConditions:
    # In any namespace: Kustomize can move the ServiceAccount, but cannot rewrite this expression.
    - name: by-the-controller
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:{{ include "seawall.name" . }}$')
  variables:
    - name: versions
      expression: "oldObject == null ? [object] : [oldObject, object]"
    - name: annotations
      expression: variables.versions.map(version, version.metadata.?annotations.orValue({}))
  validations:
    - message: >-
        Seawall may change nothing on a pod but the annotations
        seawall.dev/flags-version and controller.kubernetes.io/pod-deletion-cost.
      reason: Forbidden
      expression: >-
        request.resource.resource != 'pods' || (
          oldObject != null
          && object.spec == oldObject.spec
          && object.metadata.?labels == oldObject.metadata.?labels
          && object.metadata.?finalizers == oldObject.metadata.?finalizers
          && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
          && object.metadata.?generateName == oldObject.metadata.?generateName
          && variables.annotations.all(one, one.all(key,
            key in ['seawall.dev/flags-version', 'controller.kubernetes.io/pod-deletion-cost']
            || variables.annotations.all(other, other[?key] == one[?key]))))
    # The label holds only the start of a long policy's name.
    - message: Seawall may write only its own flag ConfigMaps.
      reason: Forbidden
      expression: >-
        request.resource.resource != 'configmaps' || variables.versions.all(version,
          version.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'seawall'
          && 'seawall.dev/policy' in version.metadata.labels
          && version.metadata.name.startsWith(version.metadata.labels['seawall.dev/policy'])
          && version.metadata.name.endsWith('-flags'))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "seawall.clusterName" . }}
  {{- include "seawall.labels" . | nindent 2 }}
spec:
  policyName: {{ include "seawall.clusterName" . }}
  validationActions: [Deny]
{{- else if .Values.annotatePods }}
{{- fail "The right to patch pods is unsafe without the admission policy: set annotatePods=false, or leave admissionPolicy.enabled on." }}
{{- end }}
