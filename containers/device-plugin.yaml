# Gives /run/fastclock, read-only, to each container that asks for the resource fastclock/clock.
# See docs/containers.md.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: fastclock-device-plugin
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: fastclock-device-plugin
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fastclock-device-plugin
    spec:
      automountServiceAccountToken: false
      # A pod that asks for the resource cannot start on a node whose plugin has been evicted.
      priorityClassName: system-node-critical
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: plugin
          image: docker.io/squat/generic-device-plugin:0.2.0
          imagePullPolicy: IfNotPresent
          args:
            - --domain=fastclock
            - --listen=127.0.0.1:8080
            - --device
            # The count is the most containers of a node that can have the clock at once.
            - |
              name: clock
              groups:
                - count: 500
                  paths:
                    - {path: /run/fastclock, type: Mount, readOnly: true}
          # Root owns the kubelet's folder of sockets, and needs no capability there.
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 5m, memory: 16Mi}
            limits: {memory: 64Mi}
          volumeMounts:
            - {name: sockets, mountPath: /var/lib/kubelet/device-plugins}
            - {name: segment, mountPath: /run/fastclock, readOnly: true}
      volumes:
        - name: sockets
          hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}
        - name: segment
          hostPath: {path: /run/fastclock, type: DirectoryOrCreate}
