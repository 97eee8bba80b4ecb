apiVersion: v1
kind: ServiceAccount
metadata:
  name: rocevet-agent
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rocevet-agent
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
rules:
  # RBAC cannot name one Lease for each node. The admission policy does.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, patch{{ if .Values.agent.probe.peers }}, list{{ end }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rocevet-agent
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rocevet-agent
subjects:
  - kind: ServiceAccount
    name: rocevet-agent
    namespace: {{ .Release.Namespace }}
