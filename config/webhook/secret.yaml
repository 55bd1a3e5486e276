# The manager fills this Secret. It has no data here, so that applying it again
# leaves the certificate alone.
apiVersion: v1
kind: Secret
metadata:
  name: webhook-cert
  namespace: system
