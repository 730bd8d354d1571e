# Three shards of two replicas. Pod N serves shard N mod 3, so a client is given:
#
#   --remote recwire-0.recwire:9090,recwire-3.recwire:9090
#   --remote recwire-1.recwire:9090,recwire-4.recwire:9090
#   --remote recwire-2.recwire:9090,recwire-5.recwire:9090
#
# You provide three things:
# - an image that has recwire, sh and curl;
# - the claim recwire-models, which many pods can read, with remote-0.rwm to remote-2.rwm and deltas/;
# - the secret recwire-tls, with ca.crt, tls.key, and a tls.crt that names each of the six hosts and
#   is good for a client too, since the probes show it.
apiVersion: v1
kind: Service
metadata:
  name: recwire
spec:
  clusterIP: None
  selector: {app: recwire}
  ports:
    - {name: lookup, port: 9090}
    - {name: https, port: 9091}
---
# Upgrades and node drains take one pod at a time, so every shard keeps a replica.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: recwire
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: recwire}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: recwire
spec:
  serviceName: recwire
  replicas: 6
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: recwire}
  template:
    metadata:
      labels: {app: recwire}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: recwire}
      # Longer than --drain-timeout.
      terminationGracePeriodSeconds: 20
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
      containers:
        - name: recwire
          image: registry.example/recwire:1.1
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          command:
            - sh
            - -c
            - >-
              exec recwire serve "/srv/recwire/remote-$((${POD##*-} % 3)).rwm"
              --deltas /srv/recwire/deltas
              --listen 0.0.0.0:9090 --http 0.0.0.0:9091
              --tls-cert /etc/recwire/tls.crt --tls-key /etc/recwire/tls.key --tls-ca /etc/recwire/ca.crt
          ports:
            - {name: lookup, containerPort: 9090}
            - {name: https, containerPort: 9091}
          # An httpGet probe cannot show a certificate. These call their own pod, so they need not
          # check the server's name. /healthz answers while the model loads, too.
          livenessProbe:
            timeoutSeconds: 5
            exec:
              command: [curl, --fail, --silent, --insecure, --cert, /etc/recwire/tls.crt,
                        --key, /etc/recwire/tls.key, "https://127.0.0.1:9091/healthz"]
          readinessProbe:
            periodSeconds: 2
            timeoutSeconds: 2
            exec:
              command: [curl, --fail, --silent, --insecure, --cert, /etc/recwire/tls.crt,
                        --key, /etc/recwire/tls.key, "https://127.0.0.1:9091/readyz"]
          # Room for a shard of 20 GB twice, as during a reload, and for --max-memory.
          resources:
            requests: {cpu: 4, memory: 44Gi}
            limits: {memory: 44Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: models, mountPath: /srv/recwire, readOnly: true}
            - {name: tls, mountPath: /etc/recwire, readOnly: true}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: recwire-models, readOnly: true}
        - name: tls
          secret: {secretName: recwire-tls, defaultMode: 0440}
