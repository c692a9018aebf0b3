{{- if not .Values.evaluation.enabled }}
{{- range $service, $own := .Values.services }}
{{- $of := list $ $service }}
{{- $name := include "skillyard.name" $ }}
{{- $secrets := $.Values.secrets }}
{{- $blobs := $.Values.blobs }}

{{- $env := include "skillyard.serverEnv" $ | fromJson }}
{{- $_ := set $env "SKILLYARD_INTERNAL_URL" (printf "http://%s:7433" $name) }}
{{- /* Only the gateway reaches a service, and it replaces X-Forwarded-For. */}}
{{- $_ = set $env "SKILLYARD_TRUSTED_PROXIES" (ternary "0.0.0.0/0,::/0" (join "," $.Values.gateway.trustedProxies) $.Values.networkPolicy.enabled) }}
{{- $_ = set $env "SKILLYARD_REDIS_URL" (dict "secretKeyRef" $secrets.redisUrl) }}
{{- $_ = set $env "SKILLYARD_SERVICE_KEY" (dict "secretKeyRef" (get $secrets.serviceKeys $service)) }}
{{- if eq $service "auth" }}
{{- $_ = set $env "SKILLYARD_BOOTSTRAP_TOKEN" (dict "secretKeyRef" $secrets.bootstrapToken) }}
{{- else }}
{{- $_ = set $env "SKILLYARD_BLOB_URL" (required "set blobs.url to a bucket, or evaluation.enabled to true" $blobs.url) }}
{{- $_ = set $env "SKILLYARD_BLOB_AMBIENT_CREDENTIALS" (toString (empty $blobs.credentialsSecret)) }}
{{- $env = mergeOverwrite $env (deepCopy $blobs.env) }}
{{- end }}
{{- $env = mergeOverwrite $env (deepCopy $.Values.env) (deepCopy $own.env) }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
  annotations: {{ toJson $own.serviceAccountAnnotations }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
spec:
  selector: {{- include "skillyard.selector" $of | nindent 4 }}
  ports:
    - {name: http, port: 7433, targetPort: http}
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
spec:
  {{- include "skillyard.rollout" (append $of $own) | nindent 2 }}
  template:
    metadata:
      labels: {{- include "skillyard.labels" $of | nindent 8 }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      serviceAccountName: {{ $name }}-{{ $service }}
      {{- include "skillyard.pod" $ | nindent 6 }}
      {{- include "skillyard.spread" (append $of $own) | nindent 6 }}
      containers:
        - name: {{ $service }}
          image: {{ include "skillyard.image" $ | quote }}
          command: [skillyard-{{ $service }}]
          {{- include "skillyard.container" $ | nindent 10 }}
          {{- include "skillyard.probes" $ | nindent 10 }}
          env: {{- include "skillyard.env" $env | trim | nindent 12 }}
          {{- if and (ne $service "auth") $blobs.credentialsSecret }}
          envFrom:
            - secretRef: {name: {{ quote $blobs.credentialsSecret }}}
          {{- end }}
          resources: {{ toJson $own.resources }}
          volumeMounts: {{- include "skillyard.mounts" $ | nindent 12 }}
      volumes: {{- include "skillyard.volumes" (list $ $own.scratch) | nindent 8 }}
---
{{ include "skillyard.scaling" (append $of $own) }}
{{- end }}
{{- end }}
