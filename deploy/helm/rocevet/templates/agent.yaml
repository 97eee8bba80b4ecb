{{- $probe := .Values.agent.probe }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: rocevet-agent
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "rocevet.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "rocevet.selector" "agent" | nindent 6 }}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      {{- include "rocevet.podMetadata" (list . "agent") | nindent 6 }}
    spec:
      {{- include "rocevet.podSpec" (list . "agent") | nindent 6 }}
      hostNetwork: true
      nodeSelector: {{ merge (dict) .Values.nodeSelector (dict "kubernetes.io/os" "linux") | toJson }}
      containers:
        - {{- include "rocevet.container" (list . "agent") | nindent 10 }}
          args:
            - agent
            - --node=$(NODE_NAME)
            - --namespace={{ .Release.Namespace }}
            - --profile=/etc/rocevet/profile/cluster.yaml
            - --interval={{ .Values.agent.interval }}
            - --listen=:{{ .Values.agent.port }}
            {{- if .Values.agent.lldpFolder }}
            - --lldp-file=/etc/rocevet/lldp/neighbours
            {{- end }}
            {{- if $probe.peers }}
            - --probe-peers={{ $probe.peers }}
            - --probe-interval={{ $probe.interval }}
            - --probe-listen=:{{ $probe.port }}
            {{- if $probe.keySecret }}
            - --probe-key-file=/etc/rocevet/probe/key
            {{- end }}
            {{- end }}
            {{- range .Values.agent.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          volumeMounts:
            - {name: profile, mountPath: /etc/rocevet/profile, readOnly: true}
            - {name: sys, mountPath: /sys, readOnly: true, mountPropagation: HostToContainer}
            {{- if .Values.agent.lldpFolder }}
            - {name: lldp, mountPath: /etc/rocevet/lldp, readOnly: true}
            {{- end }}
            {{- if $probe.keySecret }}
            - {name: probe-key, mountPath: /etc/rocevet/probe, readOnly: true}
            {{- end }}
      volumes:
        - {name: profile, configMap: {name: rocevet-profile}}
        - {name: sys, hostPath: {path: /sys, type: Directory}}
        {{- with .Values.agent.lldpFolder }}
        - {name: lldp, hostPath: {path: {{ quote . }}, type: DirectoryOrCreate}}
        {{- end }}
        {{- if $probe.keySecret }}
        - {name: probe-key, secret: {secretName: {{ quote $probe.keySecret }}}}
        {{- end }}
