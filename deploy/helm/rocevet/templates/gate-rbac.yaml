apiVersion: v1
kind: ServiceAccount
metadata:
  name: rocevet-gate
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "rocevet.clusterName" . }}-gate
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch{{ if .Values.gate.enforce }}, patch{{ end }}]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "rocevet.clusterName" . }}-gate
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "rocevet.clusterName" . }}-gate
subjects:
  - kind: ServiceAccount
    name: rocevet-gate
    namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rocevet-gate
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch, create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [rocevet-gate]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rocevet-gate
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: rocevet-gate
subjects:
  - kind: ServiceAccount
    name: rocevet-gate
    namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "rocevet.clusterName" . }}-gate-events
  namespace: default
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
rules:
  # The Events of a Node live in the namespace "default".
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "rocevet.clusterName" . }}-gate-events
  namespace: default
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "rocevet.clusterName" . }}-gate-events
subjects:
  - kind: ServiceAccount
    name: rocevet-gate
    namespace: {{ .Release.Namespace }}
