apiVersion: v1
kind: ConfigMap
metadata:
  name: rocevet-profile
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
data:
  cluster.yaml: |
    {{- toYaml .Values.profile | nindent 4 }}
