"""
The types of results, which are plain dicts. proto/openrpc.json explains each field.

Importing this needs Python 3.8. The rest of the package imports it only for type checkers.
"""
from typing import Any, Dict, List, Literal, Optional, TypedDict

Kind = Literal["library", "header", "program", "static", "bitcode", "root", "stub"]


class _Action(TypedDict):
    kind: Literal["run", "set", "unset", "manual"]


class Action(_Action, total=False):
    """One step of a fix. Its kind says which of the other fields it has."""
    argv: List[str]
    root: bool
    name: str
    value: str
    text: str


class _Item(TypedDict):
    name: str
    kind: Kind
    path: Optional[str]
    real_path: Optional[str]
    soname: Optional[str]
    version: Optional[str]
    found_via: Optional[str]
    cuda: Optional[int]
    loader_path: Optional[str]
    needed_by: Optional[str]
    optional: bool


class Item(_Item, total=False):
    """A component. Only a miss has the fields that say how to get it."""
    deep_bind: bool
    hint: str
    fix: Optional[str]
    actions: List[Action]
    searched: List[Dict[str, Optional[str]]]


class Device(TypedDict):
    index: int
    uuid: Optional[str]
    name: Optional[str]
    brand: Optional[str]
    pci_bus_id: Optional[str]
    minor: Optional[int]
    compute_capability: Optional[str]
    memory_bytes: Optional[int]
    mig: Optional[List[Dict[str, Any]]]


class Driver(TypedDict):
    state: str
    platform: str
    kernel_version: Optional[str]
    flavor: Optional[str]
    disk_version: Optional[str]
    next_kernel: Optional[Dict[str, Any]]
    reboot_pending: Optional[bool]
    library_version: Optional[str]
    library_path: Optional[str]
    library_real_path: Optional[str]
    forward_compatible: bool
    cuda_version: Optional[str]
    devices: List[Device]
    pci_gpus: List[Dict[str, Optional[str]]]
    lost_gpus: List[Dict[str, str]]
    next_boot: Optional[Dict[str, Any]]
    kernel_log: Optional[Dict[str, Any]]
    probe: Optional[Dict[str, Any]]
    cause: Optional[str]
    message: Optional[str]
    fix: Optional[str]
    actions: List[Action]


class Requirement(TypedDict):
    id: str
    subject: str
    status: Literal["pass", "warning", "fail"]
    finding: str
    message: str
    fix: Optional[str]
    actions: List[Action]
    path: Optional[str]


class Check(TypedDict):
    ok: bool
    checks: List[Requirement]
    driver: Driver


class Finding(TypedDict):
    id: str
    severity: Literal["error", "warning", "note"]
    message: str
    fix: str
    actions: List[Action]
    paths: List[str]


class Plan(TypedDict):
    fix: Optional[str]
    actions: List[Action]


class Diagnosis(TypedDict):
    ok: bool
    system: Dict[str, Any]
    driver: Driver
    installation: Optional[Dict[str, Any]]
    nvcc: Optional[Dict[str, Optional[str]]]
    python: Optional[Dict[str, Optional[str]]]
    frameworks: List[Dict[str, Optional[str]]]
    packages: List[Dict[str, str]]
    compilers: List[Dict[str, Optional[str]]]
    variables: Dict[str, str]
    findings: List[Finding]
    plan: Plan
    judged: List[str]
    not_judged: List[str]
