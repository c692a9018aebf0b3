# One pod on a volume, which needs no Postgres, bucket or Secret.
evaluation:
  enabled: true
