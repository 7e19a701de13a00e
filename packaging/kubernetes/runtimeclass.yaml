# A pod with "runtimeClassName: cudaq" runs through cudaq-runtime. Register that with the engine of
# each GPU node first; `cudaq runtime containerd` and `cudaq runtime crio` print the lines.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: cudaq
handler: cudaq
