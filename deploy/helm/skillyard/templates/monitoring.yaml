{{- define "skillyard.monitoringMetadata" -}}
name: {{ include "skillyard.name" . }}
namespace: {{ quote .Release.Namespace }}
labels: {{ include "skillyard.labels" (list . "monitoring") | fromYaml | merge (deepCopy .Values.monitoring.labels) | toJson }}
{{- end }}

{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "skillyard.monitoringMetadata" . | nindent 2 }}
spec:
  selector: {{- include "skillyard.servers" . | nindent 4 }}
  endpoints:
    - {port: metrics, path: /metrics}
{{- end }}

{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "skillyard.monitoringMetadata" . | nindent 2 }}
spec: {{- .Files.Get "files/monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
