# promtool test rules cudaq.rules.test.yml
rule_files: [cudaq.rules.yml]
evaluation_interval: 1m

tests:
  - name: a mismatch pages after ten minutes, and forward compatibility never
    interval: 1m
    input_series:
      - series: cudaq_driver_info{instance="a",kernel_version="570.86",library_version="580.95"}
        values: 1x20
      - {series: 'cudaq_driver_state{instance="a",state="version_mismatch"}', values: 1x20}
      - series: cudaq_driver_info{instance="b",kernel_version="570.86",library_version="580.95"}
        values: 1x20
      - {series: 'cudaq_driver_state{instance="b",state="version_mismatch"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: CudaqDriverMismatch}
      - eval_time: 10m
        alertname: CudaqDriverMismatch
        exp_alerts:
          - exp_labels:
              {severity: page, instance: a, kernel_version: "570.86", library_version: "580.95"}
            exp_annotations:
              summary: a has libcuda 580.95 over the module 570.86, so no CUDA program can start.

  - name: broken states alert, but not a slow fabric, passed-through GPUs or probe = off
    interval: 1m
    input_series:
      - {series: 'cudaq_driver_state{instance="nouveau",state="no_module"}', values: 1x20}
      - {series: 'cudaq_driver_state{instance="hung",state="probe_timeout"}', values: 1x20}
      - {series: 'cudaq_driver_state{instance="stub",state="stub_library"}', values: 1x20}
      - {series: 'cudaq_driver_state{instance="booted",state="init_failed"}', values: 1x12 0x8}
      - {series: 'cudaq_driver_state{instance="vfio",state="no_gpu"}', values: 1x20}
      - {series: 'cudaq_driver_state{instance="files",state="not_probed"}', values: 1x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: CudaqDriverMissing
        exp_alerts:
          - exp_labels: {severity: page, instance: nouveau, state: no_module}
            exp_annotations:
              summary: nouveau is in the state no_module. cudaq driver has the fix.
      - {eval_time: 12m, alertname: CudaqDriverFails}
      - eval_time: 15m
        alertname: CudaqDriverFails
        exp_alerts:
          - exp_labels: {severity: page, instance: hung, state: probe_timeout}
            exp_annotations:
              summary: hung is in the state probe_timeout. cudaq driver has the fix.
      - eval_time: 10m
        alertname: CudaqStubLibrary
        exp_alerts:
          - exp_labels: {severity: ticket, instance: stub, state: stub_library}
            exp_annotations:
              summary: On stub the loader finds a stub before the real libcuda.

  - name: a lost GPU pages, unless the driver's own alert covers it
    interval: 1m
    input_series:
      - {series: 'cudaq_usable_gpus{instance="lost"}', values: 7x20}
      - {series: 'cudaq_unusable_gpus{instance="lost"}', values: 1x20}
      - {series: 'cudaq_usable_gpus{instance="broken"}', values: 0x20}
      - {series: 'cudaq_unusable_gpus{instance="broken"}', values: 8x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: CudaqGpuUnusable
        exp_alerts:
          - exp_labels: {severity: page, instance: lost}
            exp_annotations:
              summary: CUDA cannot use 1 of the GPUs on the bus of lost.

  - name: a GPU that leaves the bus pages, and one that goes to a virtual machine does not
    interval: 1m
    input_series:
      - {series: 'cudaq_pci_gpus{instance="a",driver="nvidia"}', values: 8x70 6x20}
      - {series: 'cudaq_pci_gpus{instance="b",driver="nvidia"}', values: 8x70 6x20}
      - {series: 'cudaq_pci_gpus{instance="b",driver="vfio-pci"}', values: _x71 2x20}
    alert_rule_test:
      - {eval_time: 70m, alertname: CudaqGpuVanished}
      - eval_time: 80m
        alertname: CudaqGpuVanished
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations:
              summary: The bus of a has lost 2 of its GPUs in an hour.

  - name: the next boot
    interval: 1m
    input_series:
      - {series: 'cudaq_next_module_info{instance="a",version="580.95"}', values: 1x70}
      - {series: 'cudaq_next_kernel_lacks_module{instance="a"}', values: 0x70}
      - {series: 'cudaq_next_module_info{instance="b",version="580.95"}', values: 1x30 stale}
      - {series: 'cudaq_next_kernel_lacks_module{instance="c"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: CudaqRebootPending}
      - eval_time: 1h
        alertname: CudaqRebootPending
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a, version: "580.95"}
            exp_annotations:
              summary: a awaits a reboot into the driver 580.95.
      - eval_time: 30m
        alertname: CudaqNextKernelLacksModule
        exp_alerts:
          - exp_labels: {severity: ticket, instance: c}
            exp_annotations:
              summary: "c would lose its GPUs at a reboot: its new kernel has no module."

  - name: an unsafe reboot is a ticket, but not a module that is being built or an unknown kernel
    interval: 1m
    input_series:
      - {series: 'cudaq_next_boot_info{instance="a",verdict="fails",cause="c"}', values: 1x40}
      - {series: 'cudaq_next_boot_info{instance="b",verdict="fails",cause="c"}', values: 1x9 stale}
      - {series: 'cudaq_next_boot_info{instance="c",verdict="unknown"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 9m, alertname: CudaqRebootUnsafe}
      - eval_time: 30m
        alertname: CudaqRebootUnsafe
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a, verdict: fails, cause: c}
            exp_annotations:
              summary: a is not safe to reboot (c). cudaq check --reboot has the fix.

  - name: a GPU that is lost pages with its bus id, and one that is being reset does not
    interval: 1m
    input_series:
      - {series: 'cudaq_lost_gpu_info{instance="a",pci_bus_id="3b",reason="off-bus"}', values: 1x9}
      - series: cudaq_lost_gpu_info{instance="b",pci_bus_id="3b",reason="off-bus"}
        values: _x4 1 stale
      - {series: 'cudaq_driver_cause_info{instance="a",cause="gpu-gone"}', values: 1x9}
      - {series: 'cudaq_driver_cause_info{instance="c",cause="gpu-gone"}', values: 1x9}
    alert_rule_test:
      - eval_time: 5m
        alertname: CudaqGpuLost
        exp_alerts:
          - exp_labels: {severity: page, instance: a, pci_bus_id: 3b, reason: off-bus}
            exp_annotations: {summary: a has lost the GPU at 3b (off-bus).}
          - exp_labels: {severity: page, instance: c, cause: gpu-gone}
            exp_annotations: {summary: c has lost all its GPUs.}

  - name: an Xid alerts for six hours, or until the reboot that it needs
    interval: 5m
    input_series:
      - {series: 'cudaq_gpu_xids{instance="a",pci_bus_id="3b",xid="95",need="reset"}', values: 1x99}
      - {series: 'cudaq_gpu_xids{instance="b",pci_bus_id="3b",xid="79",need="reboot"}', values: 1x99}
    alert_rule_test:
      - eval_time: 5h
        alertname: CudaqXidNeedsAction
        exp_alerts:
          - exp_labels: {severity: ticket, instance: a, pci_bus_id: 3b, xid: "95", need: reset}
            exp_annotations: {summary: "The GPU at 3b of a has logged Xid 95, whose need is: reset."}
          - &fallen
            exp_labels: {severity: ticket, instance: b, pci_bus_id: 3b, xid: "79", need: reboot}
            exp_annotations: {summary: "The GPU at 3b of b has logged Xid 79, whose need is: reboot."}
      - {eval_time: 7h, alertname: CudaqXidNeedsAction, exp_alerts: [*fallen]}

  - name: each kind of silence, but not a quiet writer, a retired host or one without cudaq
    interval: 1m
    input_series:
      - {series: 'cudaq_up{instance="daemon"}', values: 0x20}
      - {series: 'cudaq_up{instance="writer"}', values: 1x20}
      - {series: 'cudaq_written_timestamp_seconds{instance="writer"}', values: 0x20}
      - {series: 'cudaq_up{instance="host"}', values: 1 1 stale}
      - {series: 'up{instance="host"}', values: 1 1 0x18}
      - {series: 'cudaq_up{instance="quiet"}', values: 1x20}
      - {series: 'up{instance="quiet"}', values: 1x20}
      - {series: 'cudaq_written_timestamp_seconds{instance="quiet"}', values: 0+60x20}
      - {series: 'cudaq_up{instance="retired"}', values: 1 1 stale}
      - {series: 'up{instance="retired"}', values: 1 1 stale}
      - {series: 'up{instance="database"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: CudaqSilent}
      - eval_time: 15m
        alertname: CudaqSilent
        exp_alerts:
          - exp_labels: {severity: ticket, instance: daemon}
            exp_annotations: {summary: daemon no longer tells the state of its driver.}
          - exp_labels: {severity: ticket, instance: writer}
            exp_annotations: {summary: writer no longer tells the state of its driver.}
          - exp_labels: {severity: ticket, instance: host}
            exp_annotations: {summary: host no longer tells the state of its driver.}
      - {eval_time: 20m, alertname: CudaqNoData}

  - name: no data at all
    interval: 1m
    alert_rule_test:
      - eval_time: 15m
        alertname: CudaqNoData
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: No host gives cudaq's metrics.}

  - name: a rollout that stalls, and a host below the policy
    interval: 5m
    input_series:
      - {series: 'cudaq_driver_info{job="x",instance="a",kernel_version="470.57"}', values: 1x300}
      - {series: 'cudaq_driver_branch{job="x",instance="a"}', values: 470x300}
      - {series: 'cudaq_driver_info{job="x",instance="b",kernel_version="535.54"}', values: 1x300}
      - {series: 'cudaq_driver_branch{job="x",instance="b"}', values: 535x300}
      - {series: 'cudaq_driver_info{job="y",instance="c",kernel_version="580.95"}', values: 1x300}
      - {series: 'cudaq_driver_info{job="y",instance="d"}', values: 1x300}
    alert_rule_test:
      - {eval_time: 23h, alertname: CudaqMixedVersions}
      - eval_time: 24h
        alertname: CudaqMixedVersions
        exp_alerts:
          - exp_labels: {severity: ticket, job: x}
            exp_annotations: {summary: The job x has run 2 driver versions for a day.}
      - eval_time: 1h
        alertname: CudaqDriverBelowMinimum
        exp_alerts:
          - exp_labels: {severity: ticket, job: x, instance: a}
            exp_annotations: {summary: "a runs the driver branch 470, which policy forbids."}

  - name: a change of driver across a reboot is noted for an hour
    interval: 1m
    input_series:
      - {series: 'cudaq_driver_info{instance="a",kernel_version="570.86"}', values: 1x10 stale}
      - {series: 'cudaq_driver_info{instance="a",kernel_version="580.95"}', values: _x20 1x70}
    alert_rule_test:
      - {eval_time: 15m, alertname: CudaqDriverChanged}
      - eval_time: 20m
        alertname: CudaqDriverChanged
        exp_alerts:
          - exp_labels: {severity: note, instance: a, kernel_version: "580.95"}
            exp_annotations: {summary: a now runs the driver 580.95.}
      - {eval_time: 80m, alertname: CudaqDriverChanged}
