{{- if not .Values.evaluation.enabled }}
{{- $of := list . "gateway" }}
{{- $own := .Values.gateway }}
{{- $files := dict "nginx.conf" (include "skillyard.nginx" .) "routes.conf" (.Files.Get "files/routes.conf") "gateway.conf" (.Files.Get "files/gateway.conf") }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
data: {{- toYaml $files | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "skillyard.metadata" $of | nindent 2 }}
spec:
  {{- include "skillyard.rollout" (append $of $own) | nindent 2 }}
  template:
    metadata:
      labels: {{- include "skillyard.labels" $of | nindent 8 }}
      annotations: {{ merge (dict "checksum/configuration" (toJson $files | sha256sum)) .Values.podAnnotations | toJson }}
    spec:
      {{- include "skillyard.pod" . | nindent 6 }}
      {{- include "skillyard.spread" (append $of $own) | nindent 6 }}
      containers:
        - name: gateway
          image: {{ quote $own.image }}
          command: [nginx, -e, stderr, -c, /etc/gateway/nginx.conf, -g, "daemon off;"]
          {{- include "skillyard.container" . | nindent 10 }}
          ports:
            - {name: http, containerPort: 7433}
          readinessProbe:
            tcpSocket: {port: http}
            periodSeconds: 5
          # Then the image's stop signal, SIGQUIT, lets requests finish.
          lifecycle:
            preStop:
              sleep: {seconds: {{ .Values.shutdown.delaySeconds }}}
          resources: {{ toJson $own.resources }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: configuration, mountPath: /etc/gateway, readOnly: true}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        - name: configuration
          configMap: {name: {{ include "skillyard.name" . }}-gateway}
---
{{ include "skillyard.scaling" (append $of $own) }}
{{- end }}
