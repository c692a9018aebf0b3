# docs/deployment.md explains these. No value is a secret: the chart only refers to Secrets.

image:
  # Built from deploy/Dockerfile, and pushed to a registry of yours.
  repository: skillyard
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The base of the links that Skillyard hands out. Follows `ingress` if empty.
publicUrl: ""

# One pod with SQLite and blobs on a volume, in place of the services and the gateway.
evaluation:
  enabled: false
  storage: 10Gi
  storageClass: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}

# Keys of existing Secrets. A pod is given only those that its service needs.
secrets:
  databaseUrl: {name: skillyard, key: database-url}
  redisUrl: {name: skillyard, key: redis-url, optional: true}
  # Without it, the first auth pod to start prints a token to its log.
  bootstrapToken: {name: skillyard, key: bootstrap-token, optional: true}
  # As `skillyard admin service-keys` prints them.
  serviceKeys:
    auth: {name: skillyard, key: auth-key}
    registry: {name: skillyard, key: registry-key}
    compute-broker: {name: skillyard, key: compute-broker-key}

# For the registry and the broker.
blobs:
  # s3://BUCKET/PREFIX, gs://… or az://…
  url: ""
  # An existing Secret of the cloud's variables, such as AWS_ACCESS_KEY_ID. If empty, the pods use
  # their own cloud identity; see `serviceAccountAnnotations`.
  credentialsSecret: skillyard-blobs
  # Such as AWS_REGION and AWS_ENDPOINT.
  env: {}

# An existing ConfigMap of PEM files: authorities to trust beside the public ones.
trustedAuthorities: ""

# Further variables for every service and the migration, such as SKILLYARD_OUTBOUND_ALLOW or
# OTEL_EXPORTER_OTLP_ENDPOINT. A value is a string, so a number takes quotes or --set-string, or what
# Kubernetes takes as `valueFrom`.
env: {}

# "[::]" in a cluster without IPv4.
listenAddress: 0.0.0.0

shutdown:
  # How long a pod still takes requests, while the cluster stops sending it any.
  delaySeconds: 5
  # How long the requests under way then have to finish.
  timeoutSeconds: 60

services:
  auth:
    # With autoscaling, the fewest.
    replicas: 2
    autoscaling: {enabled: true, maxReplicas: 3, targetCpuPercent: 75}
    resources:
      requests: {cpu: 100m, memory: 128Mi}
      limits: {memory: 512Mi}
    scratch: 64Mi
    env: {}
    serviceAccountAnnotations: {}
  registry:
    replicas: 2
    autoscaling: {enabled: true, maxReplicas: 6, targetCpuPercent: 75}
    resources:
      requests: {cpu: 500m, memory: 512Mi}
      limits: {memory: 2Gi}
    # The size of /tmp, where a push waits while it is checked.
    scratch: 20Gi
    env: {}
    serviceAccountAnnotations: {}
  compute-broker:
    replicas: 2
    autoscaling: {enabled: true, maxReplicas: 3, targetCpuPercent: 75}
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}
    scratch: 1Gi
    env: {}
    serviceAccountAnnotations: {}

# nginx, which gives the services one address, inside the cluster and behind the Ingress.
gateway:
  image: nginxinc/nginx-unprivileged:1.28-alpine
  replicas: 2
  autoscaling: {enabled: true, maxReplicas: 4, targetCpuPercent: 75}
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 512Mi}
  # Where the ingress controller's requests come from. The last address in their X-Forwarded-For
  # is taken as the client's.
  trustedProxies: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 100.64.0.0/10, "fc00::/7"]

migration:
  enabled: true
  # Helm itself waits only 5 minutes, unless it is given --timeout.
  timeoutSeconds: 1800
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}

ingress:
  # There is an Ingress if there is a host.
  host: ""
  className: ""
  # An existing Secret with the host's certificate.
  tlsSecret: ""
  # A controller must not limit or buffer bodies, nor end a quiet stream. These are ingress-nginx's
  # words for that.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-buffer-size: 64k
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
    # It would send a DELETE again if a gateway died before it answered.
    nginx.ingress.kubernetes.io/proxy-next-upstream: "off"
    # The secret of a read-only link is in its path.
    nginx.ingress.kubernetes.io/enable-access-log: "false"

networkPolicy:
  enabled: true
  # Who may reach Skillyard, such as the ingress controller and jobs' pods. Anyone, if empty.
  clients: []
  # Who may read metrics.
  monitoring:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  # What the services may reach beside DNS and the gateway. Anything, if empty.
  egress: []

jobs:
  # Existing namespaces in which the Kubernetes provider may run jobs.
  namespaces: []

# These need the Prometheus operator.
monitoring:
  serviceMonitor: false
  prometheusRule: false
  labels: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
