# One referee, with SQLite on a volume. docs/reference/operations.md has the steps.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: barpoint
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: barpoint
spec:
  # Both bots of a match must reach one process, and the old one must let go of the volume first.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: barpoint }
  template:
    metadata:
      labels: { app: barpoint }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add variables named BARPOINT_*
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: referee
          image: barpoint:0.7.0
          imagePullPolicy: Never # load your build onto the nodes, or name your own registry
          # The kubelet's gRPC probes have no TLS, so end TLS in front of this pod.
          args: [serve, --listen, "0.0.0.0:50051", --web, "0.0.0.0:8080", --insecure]
          env:
            - name: BARPOINT_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: barpoint, key: admin-token }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: web, containerPort: 8080 }
          # The service "liveness" stays SERVING while play is paused for the database.
          startupProbe:
            grpc: { port: 50051, service: liveness }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            grpc: { port: 50051, service: liveness }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: { port: 50051 }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: data
          persistentVolumeClaim: { claimName: barpoint }
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: barpoint
spec:
  selector: { app: barpoint }
  # Clocks run again as soon as a pause ends, so bots must not have to wait for the next probe.
  publishNotReadyAddresses: true
  ports:
    - { name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c }
    - { name: web, port: 8080, targetPort: web }
