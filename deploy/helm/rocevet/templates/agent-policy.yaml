{{- if .Values.admission.confineAgents }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "rocevet.clusterName" . }}-own-lease
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ quote .Release.Namespace }}}
    resourceRules:
      - {apiGroups: [coordination.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [leases]}
  matchConditions:
    - name: by-an-agent
      expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:rocevet-agent'
  variables:
    - name: node
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
  validations:
    - expression: variables.node != '' && object.metadata.name == 'rocevet-agent-' + variables.node
      message: an agent may write only the Lease of the node that its pod runs on
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "rocevet.clusterName" . }}-own-lease
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
spec:
  policyName: {{ include "rocevet.clusterName" . }}-own-lease
  validationActions: [Deny]
{{- end }}
