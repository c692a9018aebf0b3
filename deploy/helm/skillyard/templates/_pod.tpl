{{/* What makes a pod and a container `restricted`, and what all pods share. */}}
{{- define "skillyard.pod" -}}
automountServiceAccountToken: false
# They would set SKILLYARD_* variables of their own.
enableServiceLinks: false
terminationGracePeriodSeconds: {{ add .Values.shutdown.delaySeconds .Values.shutdown.timeoutSeconds 5 }}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets:
  {{- range .Values.image.pullSecrets }}
  - name: {{ quote . }}
  {{- else }} []
  {{- end }}
nodeSelector: {{ toJson .Values.nodeSelector }}
tolerations: {{ toJson .Values.tolerations }}
{{- end -}}

{{- define "skillyard.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{- define "skillyard.probes" -}}
ports:
  - {name: http, containerPort: 7433}
  - {name: metrics, containerPort: 9464}
# A first start brings the schema up to date before it answers.
startupProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 2
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /healthz, port: http}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: http}
  periodSeconds: 5
  timeoutSeconds: 6
{{- end -}}

{{/* As JSON: the variables of everything that opens the database, then those of every server. */}}
{{- define "skillyard.baseEnv" -}}
{{- $env := dict "SKILLYARD_LOG_FORMAT" "json" "SKILLYARD_DATA_DIR" "/tmp/skillyard" -}}
{{- if not .Values.evaluation.enabled -}}
{{- $_ := set $env "SKILLYARD_DATABASE_URL" (dict "secretKeyRef" .Values.secrets.databaseUrl) -}}
{{- end -}}
{{- if .Values.trustedAuthorities -}}
{{- $_ := set $env "SSL_CERT_DIR" "/etc/ssl/certs:/etc/skillyard/authorities" -}}
{{- end -}}
{{- toJson $env -}}
{{- end -}}

{{- define "skillyard.serverEnv" -}}
{{- $env := include "skillyard.baseEnv" . | fromJson -}}
{{- $_ := set $env "SKILLYARD_LISTEN" (printf "%s:7433" .Values.listenAddress) -}}
{{- $_ = set $env "SKILLYARD_METRICS_LISTEN" (printf "%s:9464" .Values.listenAddress) -}}
{{- $_ = set $env "SKILLYARD_PUBLIC_URL" (include "skillyard.publicUrl" .) -}}
{{- $_ = set $env "SKILLYARD_SHUTDOWN_DELAY_S" (toString .Values.shutdown.delaySeconds) -}}
{{- $_ = set $env "SKILLYARD_SHUTDOWN_TIMEOUT_S" (toString .Values.shutdown.timeoutSeconds) -}}
{{- toJson $env -}}
{{- end -}}

{{- define "skillyard.mounts" -}}
- {name: tmp, mountPath: /tmp}
{{- if .Values.trustedAuthorities }}
- {name: authorities, mountPath: /etc/skillyard/authorities, readOnly: true}
{{- end }}
{{- end -}}

{{/* Takes (list ROOT SIZE_OF_TMP). */}}
{{- define "skillyard.volumes" -}}
- name: tmp
  emptyDir: {sizeLimit: {{ last . }}}
{{- with (first .).Values.trustedAuthorities }}
- name: authorities
  configMap: {name: {{ quote . }}}
{{- end }}
{{- end -}}
