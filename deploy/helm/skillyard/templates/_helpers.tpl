{{/* Short enough for the longest suffix to fit in a name. */}}
{{- define "skillyard.name" -}}
{{- $name := ternary .Release.Name (printf "%s-skillyard" .Release.Name) (contains "skillyard" .Release.Name) -}}
{{- $name | trunc 46 | trimSuffix "-" -}}
{{- end -}}

{{- define "skillyard.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end -}}

{{- define "skillyard.publicUrl" -}}
{{- if .Values.publicUrl -}}
{{ .Values.publicUrl }}
{{- else if .Values.ingress.host -}}
{{ ternary "https" "http" (ne .Values.ingress.tlsSecret "") }}://{{ .Values.ingress.host }}
{{- else -}}
http://127.0.0.1:7433
{{- end -}}
{{- end -}}

{{- define "skillyard.release" -}}
app.kubernetes.io/name: skillyard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* The components that run Skillyard's own servers. */}}
{{- define "skillyard.servers" -}}
matchLabels: {{- include "skillyard.release" . | nindent 2 }}
matchExpressions:
  - key: app.kubernetes.io/component
    operator: In
    values: [auth, registry, compute-broker, server]
{{- end -}}

{{/* These take (list ROOT COMPONENT). */}}
{{- define "skillyard.selector" -}}
{{ include "skillyard.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "skillyard.labels" -}}
{{- $root := first . -}}
{{ include "skillyard.selector" . }}
app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end -}}

{{- define "skillyard.metadata" -}}
name: {{ include "skillyard.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "skillyard.labels" . | nindent 2 }}
{{- end -}}

{{/* Takes a map from a variable's name to a string or a `valueFrom`. */}}
{{- define "skillyard.env" -}}
{{- range $name, $value := . }}
- name: {{ $name }}
  {{- if kindIs "map" $value }}
  valueFrom: {{ toJson $value }}
  {{- else }}
  value: {{ quote $value }}
  {{- end }}
{{- end }}
{{- end -}}
