# Alerts on cudaq's metrics. Name this file under rule_files in prometheus.yml.
# "promtool test rules cudaq.rules.test.yml" tests it.
groups:
  - name: cudaq
    rules:
      # Your policy: the oldest driver branch that you allow.
      - record: cudaq:minimum_driver_branch
        expr: vector(535)

      - alert: CudaqDriverMismatch
        expr: >-
          cudaq_driver_info
          and on (job, instance) cudaq_driver_state{state="version_mismatch"} == 1
        for: 10m
        labels: {severity: page}
        annotations:
          summary: >-
            {{ $labels.instance }} has libcuda {{ or $labels.library_version "of another version" }}
            over the module {{ $labels.kernel_version }}, so no CUDA program can start.

      - alert: CudaqDriverMissing
        expr: cudaq_driver_state{state=~"no_module|no_library|bad_library|no_device|no_access"} == 1
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} is in the state {{ $labels.state }}. cudaq driver has the fix."

      # After a boot, cuInit fails for some minutes while Fabric Manager starts.
      - alert: CudaqDriverFails
        expr: cudaq_driver_state{state=~"init_failed|probe_crashed|probe_timeout"} == 1
        for: 15m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} is in the state {{ $labels.state }}. cudaq driver has the fix."

      - alert: CudaqGpuUnusable
        expr: cudaq_unusable_gpus > 0 and on (job, instance) cudaq_usable_gpus > 0
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "CUDA cannot use {{ $value }} of the GPUs on the bus of {{ $labels.instance }}."

      # Where all GPUs have gone without a trace, no bus id is known.
      - alert: CudaqGpuLost
        expr: cudaq_lost_gpu_info or on (job, instance) cudaq_driver_cause_info{cause="gpu-gone"}
        for: 5m
        labels: {severity: page}
        annotations:
          summary: >-
            {{ $labels.instance }} has lost {{ with $labels.pci_bus_id }}the GPU at {{ . }}
            ({{ $labels.reason }}){{ else }}all its GPUs{{ end }}.

      # A reboot empties the log. A reset or a repair leaves no mark in it, so those alerts end
      # 6 hours after the last such Xid.
      - alert: CudaqXidNeedsAction
        expr: cudaq_gpu_xids unless cudaq_gpu_xids{need!="reboot"} <= cudaq_gpu_xids offset 6h
        labels: {severity: ticket}
        annotations:
          summary: >-
            The GPU at {{ $labels.pci_bus_id }} of {{ $labels.instance }} has logged
            Xid {{ $labels.xid }}, whose need is: {{ $labels.need }}.

      - alert: CudaqGpuVanished
        expr: >-
          sum without (driver) (cudaq_pci_gpus offset 1h) - sum without (driver) (cudaq_pci_gpus) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "The bus of {{ $labels.instance }} has lost {{ $value }} of its GPUs in an hour."

      - alert: CudaqStubLibrary
        expr: cudaq_driver_state{state="stub_library"} == 1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "On {{ $labels.instance }} the loader finds a stub before the real libcuda."

      - alert: CudaqRebootPending
        expr: cudaq_next_module_info
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} awaits a reboot into the driver {{ $labels.version }}."

      # An upgrade passes through such states while its modules are being built.
      - alert: CudaqRebootUnsafe
        expr: cudaq_next_boot_info{verdict=~"fails|at_risk"}
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: >-
            {{ $labels.instance }} is not safe to reboot ({{ $labels.cause }}).
            cudaq check --reboot has the fix.

      - alert: CudaqNextKernelLacksModule
        expr: cudaq_next_kernel_lacks_module == 1
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} would lose its GPUs at a reboot: its new kernel has no module."

      # The daemon is down, the textfile's writer is dead, or a target has stopped giving the metrics.
      # A host that has left the list of targets was retired.
      - alert: CudaqSilent
        expr: >-
          cudaq_up == 0
          or time() - cudaq_written_timestamp_seconds > 300
          or (up and on (job, instance) last_over_time(cudaq_up[6h])
              unless on (job, instance) cudaq_up)
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} no longer tells the state of its driver."

      - alert: CudaqNoData
        expr: absent(cudaq_up)
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: No host gives cudaq's metrics.

      - alert: CudaqMixedVersions
        expr: >-
          count by (job) (count by (job, kernel_version) (cudaq_driver_info{kernel_version!=""})) > 1
        for: 1d
        labels: {severity: ticket}
        annotations:
          summary: "The job {{ $labels.job }} has run {{ $value }} driver versions for a day."

      - alert: CudaqDriverBelowMinimum
        expr: cudaq_driver_branch < scalar(cudaq:minimum_driver_branch)
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.instance }} runs the driver branch {{ $value }}, which policy forbids."

      # Mute this during maintenance. The daemon's own counter would forget a change at a reboot.
      - alert: CudaqDriverChanged
        expr: >-
          cudaq_driver_info{kernel_version!=""} and on (job, instance)
          count by (job, instance) (count by (job, instance, kernel_version)
            (last_over_time(cudaq_driver_info{kernel_version!=""}[1h]))) > 1
        labels: {severity: note}
        annotations:
          summary: "{{ $labels.instance }} now runs the driver {{ $labels.kernel_version }}."
