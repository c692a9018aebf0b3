{{- define "skillyard.toDns" -}}
- ports:
    - {port: 53, protocol: UDP}
    - {port: 53, protocol: TCP}
{{- end }}

{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
{{- $gateway := list . "gateway" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "skillyard.metadata" (list . "services") | nindent 2 }}
spec:
  podSelector: {{- include "skillyard.servers" . | nindent 4 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: http}]
      {{- if .Values.evaluation.enabled }}
      from: {{ toJson $policy.clients }}
      {{- else }}
      from:
        - podSelector:
            matchLabels: {{- include "skillyard.selector" $gateway | nindent 14 }}
      {{- end }}
    {{- with $policy.monitoring }}
    - ports: [{port: metrics}]
      from: {{ toJson . }}
    {{- end }}
  {{- with $policy.egress }}
  egress: {{- include "skillyard.toDns" $ | nindent 4 }}
    - to:
        - podSelector:
            matchLabels: {{- include "skillyard.selector" $gateway | nindent 14 }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if not .Values.evaluation.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "skillyard.metadata" $gateway | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "skillyard.selector" $gateway | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: http}]
      {{- with $policy.clients }}
      from:
        - podSelector: {{- include "skillyard.servers" $ | nindent 12 }}
        {{- toYaml . | nindent 8 }}
      {{- end }}
  egress: {{- include "skillyard.toDns" . | nindent 4 }}
    - ports: [{port: http}]
      to:
        - podSelector: {{- include "skillyard.servers" . | nindent 12 }}
{{- end }}
{{- end }}
