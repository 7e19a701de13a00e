# cudaq on every node: metrics on the port 19400, and labels through Node Feature Discovery.
# It reads the node's files and opens no GPU. Put your own registry's name in the three images.
apiVersion: v1
kind: Namespace
metadata:
  name: cudaq
  labels:
    # No container is privileged, but the lower levels forbid every hostPath volume.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cudaq
  namespace: cudaq
data:
  cudaqd.conf: |
    [driver]
    probe = off
    # Where the GPU Operator runs the driver in a container:
    #driver_root = /run/nvidia/driver
    #device_root = /run/nvidia/driver
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cudaq
  namespace: cudaq
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: cudaq}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cudaq}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "19400"}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      # A node that is tainted for its GPUs, or for being broken, is the one to hear from.
      tolerations:
        - operator: Exists
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: cudaqd
          image: cudaq:0.1.0
          command: [cudaqd, --root, /host, --config, /etc/cudaq/cudaqd.conf]
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          resources:
            requests: {cpu: 5m, memory: 16Mi}
            # A worker may unpack the kernel module to read its version.
            limits: {memory: 256Mi}
          livenessProbe:
            exec:
              command: [cudaq, status]
            periodSeconds: 60
            timeoutSeconds: 10
          volumeMounts:
            - {name: socket, mountPath: /run/cudaq}
            - {name: config, mountPath: /etc/cudaq, readOnly: true}
            # A driver container mounts its tree after this pod has started.
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}

        - name: exporter
          image: cudaq:0.1.0
          command: [cudaq-exporter, --listen, ":19400"]
          securityContext: *confined
          resources: &small
            requests: {cpu: 1m, memory: 8Mi}
            limits: {memory: 64Mi}
          ports:
            - {name: metrics, containerPort: 19400}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 60
            timeoutSeconds: 10
          volumeMounts:
            - {name: socket, mountPath: /run/cudaq, readOnly: true}

        # Without Node Feature Discovery, drop this container and the volume "features".
        - name: labels
          image: cudaq:0.1.0
          # The socket is named, or cudaq would describe this container while the daemon is down.
          command:
            - sh
            - -c
            - >-
              export CUDAQD_SOCKET=/run/cudaq/socket;
              until cudaq labels >/dev/null; do sleep 1; done;
              exec cudaq labels --watch --output /features/cudaq
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            # The directory is root's. This container sees nothing else of the node.
            runAsUser: 0
          resources: *small
          volumeMounts:
            - {name: socket, mountPath: /run/cudaq, readOnly: true}
            - {name: features, mountPath: /features}
      # As a container's first process, the writer of the labels does not get SIGTERM.
      terminationGracePeriodSeconds: 3
      volumes:
        - name: socket
          emptyDir: {medium: Memory}
        - name: config
          configMap: {name: cudaq}
        - name: host
          hostPath: {path: /, type: Directory}
        - name: features
          hostPath:
            path: /etc/kubernetes/node-feature-discovery/features.d
            type: DirectoryOrCreate
