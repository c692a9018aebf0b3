{{- $of := list . (ternary "server" "gateway" .Values.evaluation.enabled) }}
{{- $name := include "skillyard.name" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "skillyard.labels" $of | nindent 4 }}
spec:
  selector: {{- include "skillyard.selector" $of | nindent 4 }}
  ports:
    - {name: http, port: 7433, targetPort: http}
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "skillyard.labels" $of | nindent 4 }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - hosts: [{{ quote .host }}]
      secretName: {{ quote .tlsSecret }}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $name }}, port: {name: http}}
{{- end }}
{{- end }}
