# fastclockd on every node that does not run it under systemd. See docs/containers.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: fastclock
data:
  # The keys are in fastclockd.conf(5). After a change: kubectl rollout restart daemonset/fastclock
  fastclockd.conf: |
    [Clock]
    History=1min
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: fastclock
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: fastclock
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # A second daemon on a node would find the segment locked, and never become ready.
      maxSurge: 0
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fastclock
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9476"
    spec:
      # Set it to let true time ask the node's chrony. The metrics' port is then the node's too.
      hostNetwork: false
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      # A daemon that has failed its liveness probe may obey only SIGKILL.
      terminationGracePeriodSeconds: 2
      securityContext:
        runAsUser: 60906
        runAsGroup: 60906
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        # The kubelet makes the folder for root, and fsGroup does not apply to a hostPath.
        - name: own-the-folder
          image: localhost/fastclock:0.5.0
          command: [chown, --recursive, "60906:60906", /run/fastclock]
          securityContext:
            runAsUser: 0
            runAsNonRoot: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN]}
          resources:
            requests: {cpu: 5m, memory: 8Mi}
          volumeMounts:
            - {name: segment, mountPath: /run/fastclock}
      containers:
        - name: daemon
          image: localhost/fastclock:0.5.0
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # No CPU limit: a quota stops the daemon for whole epochs at a time.
          resources:
            requests: {cpu: 50m, memory: 16Mi}
            limits: {memory: 128Mi}
          readinessProbe:
            exec:
              command: [fastclockctl, status, --alive]
            periodSeconds: 10
            timeoutSeconds: 5
          livenessProbe:
            exec:
              command: [fastclockctl, status, --alive]
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          volumeMounts:
            - {name: segment, mountPath: /run/fastclock}
            - {name: configuration, mountPath: /etc/fastclock, readOnly: true}
        - name: metrics
          image: localhost/fastclock:0.5.0
          command: [fastclockctl, metrics, --listen, "9476"]
          ports:
            - {name: metrics, containerPort: 9476}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 5m, memory: 8Mi}
            limits: {memory: 32Mi}
          volumeMounts:
            - {name: segment, mountPath: /run/fastclock, readOnly: true}
      volumes:
        - name: segment
          hostPath: {path: /run/fastclock, type: DirectoryOrCreate}
        - name: configuration
          configMap: {name: fastclock}
