{{- define "skillyard.nginx" -}}
pid /tmp/nginx.pid;
# Below `crit` it quotes paths, and a link's secret is in its path.
error_log stderr crit;
worker_processes 2;
worker_rlimit_nofile 32768;
worker_shutdown_timeout {{ .Values.shutdown.timeoutSeconds }}s;
events { worker_connections 16384; }
http {
    {{- range list "client_body" "proxy" "fastcgi" "uwsgi" "scgi" }}
    {{ . }}_temp_path /tmp/{{ . }};
    {{- end }}
    {{- range $service, $_ := .Values.services }}
    upstream {{ $service }} {
        # Twice, so that a refused connection is tried again, perhaps at another pod.
        {{- range until 2 }}
        server {{ include "skillyard.name" $ }}-{{ $service }}:7433 max_fails=0;
        {{- end }}
        keepalive 32;
        # Less than a pod's delay in shutting down, so that none is idle when the pod stops.
        keepalive_timeout 2s;
    }
    {{- end }}
    include routes.conf;
    server {
        listen {{ .Values.listenAddress }}:7433;
        real_ip_header X-Forwarded-For;
        {{- range .Values.gateway.trustedProxies }}
        set_real_ip_from {{ . }};
        {{- end }}
        include gateway.conf;
    }
}
{{- end -}}
