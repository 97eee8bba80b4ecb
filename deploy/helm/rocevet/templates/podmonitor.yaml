{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: rocevet
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
    {{- with .Values.podMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: rocevet}
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
{{- end }}
