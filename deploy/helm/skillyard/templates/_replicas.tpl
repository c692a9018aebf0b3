{{/* These take (list ROOT COMPONENT ITS_VALUES). */}}
{{- define "skillyard.rollout" -}}
{{- if not (last .).autoscaling.enabled -}}
replicas: {{ (last .).replicas }}
{{ end -}}
strategy:
  rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
selector:
  matchLabels: {{- include "skillyard.selector" (initial .) | nindent 4 }}
{{- end -}}

{{- define "skillyard.spread" -}}
topologySpreadConstraints:
  {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ . }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "skillyard.selector" (initial $) | nindent 8 }}
  {{- end }}
{{- end -}}

{{- define "skillyard.scaling" -}}
{{- $of := initial . -}}
{{- $own := last . -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
spec:
  maxUnavailable: 1
  # Without the database no pod is ready, which must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "skillyard.selector" $of | nindent 6 }}
{{- if $own.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "skillyard.name" (first $of) }}-{{ last $of }}
  minReplicas: {{ $own.replicas }}
  maxReplicas: {{ max $own.replicas $own.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $own.autoscaling.targetCpuPercent }}}
{{- end }}
{{- end -}}
