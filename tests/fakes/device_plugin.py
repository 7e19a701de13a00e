"""Offers a kubelet GPUs, and assigns them as NVIDIA's device plugin does under one strategy.

    device_plugin.py STRATEGY UUID
"""
import concurrent.futures
import sys
import threading

import grpc

DIRECTORY = "unix:/var/lib/kubelet/device-plugins"
MOUNTS = "/var/run/nvidia-container-devices"


def field(number, *parts):
    """A field of protobuf that holds text, or other fields."""
    data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    size = [len(data)] if len(data) < 128 else [len(data) % 128 + 128, len(data) // 128]
    return bytes([number << 3 | 2, *size]) + data


def pair(number, first, second):
    return field(number, field(1, first), field(2, second))


def main(strategy, uuid):
    name = f"k8s.device-plugin.nvidia.com/gpu={uuid}"
    assignment = {
        "envvar": pair(1, "NVIDIA_VISIBLE_DEVICES", uuid),
        "volume-mounts": pair(1, "NVIDIA_VISIBLE_DEVICES", MOUNTS)
        + pair(2, f"{MOUNTS}/{uuid}", "/dev/null"),
        "cdi-annotations": pair(4, "cdi.k8s.io/nvidia-device-plugin_1", name),
        "cdi-cri": field(5, field(1, name)),
    }[strategy]

    def list_and_watch(*_):
        yield pair(1, uuid, "Healthy")
        threading.Event().wait()

    handlers = {"Allocate": grpc.unary_unary_rpc_method_handler(lambda *_: field(1, assignment)),
                "GetDevicePluginOptions": grpc.unary_unary_rpc_method_handler(lambda *_: b""),
                "ListAndWatch": grpc.unary_stream_rpc_method_handler(list_and_watch)}
    server = grpc.server(concurrent.futures.ThreadPoolExecutor(4),
                         [grpc.method_handlers_generic_handler("v1beta1.DevicePlugin", handlers)])
    server.add_insecure_port(f"{DIRECTORY}/gpu.sock")
    server.start()
    grpc.insecure_channel(f"{DIRECTORY}/kubelet.sock").unary_unary(
        "/v1beta1.Registration/Register")(
            field(1, "v1beta1") + field(2, "gpu.sock") + field(3, "nvidia.com/gpu"),
            wait_for_ready=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main(*sys.argv[1:])
