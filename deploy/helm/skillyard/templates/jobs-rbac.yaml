{{- /* The account whose token an administrator gives to the Kubernetes provider. No pod mounts it. */}}
{{- if .Values.jobs.namespaces }}
{{- $of := list . "jobs" }}
{{- $name := printf "%s-jobs" (include "skillyard.name" .) }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
  annotations: {kubernetes.io/service-account.name: {{ $name }}}
{{- range .Values.jobs.namespaces }}
{{- if eq . $.Release.Namespace }}
{{- fail "jobs.namespaces must not hold the release's own: whoever may create a Job can read every Secret there" }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels: {{- include "skillyard.labels" $of | nindent 4 }}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, patch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [pods, events], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote . }}
  labels: {{- include "skillyard.labels" $of | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
