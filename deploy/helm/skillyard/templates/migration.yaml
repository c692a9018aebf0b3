{{- if and .Values.migration.enabled (not .Values.evaluation.enabled) }}
{{- $of := list . "migration" }}
{{- $env := mergeOverwrite (include "skillyard.baseEnv" . | fromJson) (deepCopy .Values.env) }}
apiVersion: batch/v1
kind: Job
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  activeDeadlineSeconds: {{ int .Values.migration.timeoutSeconds }}
  template:
    metadata:
      labels: {{- include "skillyard.labels" $of | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      restartPolicy: Never
      {{- include "skillyard.pod" . | nindent 6 }}
      containers:
        - name: migration
          image: {{ include "skillyard.image" . | quote }}
          command: [skillyard, admin, migrate]
          {{- include "skillyard.container" . | nindent 10 }}
          env: {{- include "skillyard.env" $env | trim | nindent 12 }}
          resources: {{ toJson .Values.migration.resources }}
          volumeMounts: {{- include "skillyard.mounts" . | nindent 12 }}
      volumes: {{- include "skillyard.volumes" (list . "64Mi") | nindent 8 }}
{{- end }}
