{{- if .Values.evaluation.enabled }}
{{- $of := list . "server" }}
{{- $own := .Values.evaluation }}
{{- $env := include "skillyard.serverEnv" . | fromJson }}
{{- $_ := set $env "SKILLYARD_DATA_DIR" "/data/server" }}
{{- /* Where it signs in the pod's own command line, for `kubectl exec`. */}}
{{- $_ = set $env "HOME" "/data" }}
{{- $_ = set $env "SKILLYARD_BOOTSTRAP_TOKEN" (dict "secretKeyRef" .Values.secrets.bootstrapToken) }}
{{- $env = mergeOverwrite $env (deepCopy .Values.env) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $own.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $own.storage }}}
---
apiVersion: v1
kind: Service
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
spec:
  selector: {{- include "skillyard.selector" $of | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
spec:
  # Only one process may use the data folder.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "skillyard.selector" $of | nindent 6 }}
  template:
    metadata:
      labels: {{- include "skillyard.labels" $of | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      {{- include "skillyard.pod" . | nindent 6 }}
      containers:
        - name: server
          image: {{ include "skillyard.image" . | quote }}
          command: [skillyard, serve]
          {{- include "skillyard.container" . | nindent 10 }}
          {{- include "skillyard.probes" . | nindent 10 }}
          env: {{- include "skillyard.env" $env | trim | nindent 12 }}
          resources: {{ toJson $own.resources }}
          volumeMounts: {{- include "skillyard.mounts" . | nindent 12 }}
            - {name: data, mountPath: /data}
      volumes: {{- include "skillyard.volumes" (list . $own.storage) | nindent 8 }}
        - name: data
          persistentVolumeClaim: {claimName: {{ include "skillyard.name" . }}-server}
{{- end }}
