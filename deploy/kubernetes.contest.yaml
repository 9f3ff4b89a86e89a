# A patch that makes kubernetes.yaml's referee run a contest. docs/reference/operations.md has the steps.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: barpoint
spec:
  template:
    spec:
      hostUsers: false # an unmasked /proc is allowed only with this
      containers:
        - name: referee
          image: barpoint-contest:0.7.0
          args:
            [serve, --contest, /contest/contest.toml, --listen, "0.0.0.0:50051", --web, "0.0.0.0:8080", --insecure]
          # It plays on as many cores as its limit. Equal requests let a node set those cores aside.
          resources:
            requests: { cpu: "2", memory: 6Gi }
            limits: { cpu: "2", memory: 6Gi }
          # For the sandbox.
          securityContext:
            seccompProfile: { type: Unconfined }
            appArmorProfile: { type: Unconfined }
            procMount: Unmasked
          volumeMounts:
            - { name: contest, mountPath: /contest, readOnly: true } # a subPath would get no edits
      volumes:
        - name: contest
          configMap: { name: barpoint-contest }
