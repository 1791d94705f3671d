"""The Pod in which one worker runs, and what the host reads of a cluster's answers."""

from typing import Any

import msgspec
from msgspec import Struct

from harness.errors import Refusal, require
from harness.machines.records import KubernetesTarget
from harness.quoting import clip

CONTAINER = "worker"
POLICY = "botharness-workers"  # The NetworkPolicy of deploy/kubernetes/workers.yaml.
OWNER, KEY = "botharness/owner", "botharness/key"

_USER = 1000
_HOST_SPACES = ("hostNetwork", "hostPID", "hostIPC")

Json = dict[str, Any]


class _Reason(Struct):
    reason: str = ""
    message: str = ""


class _ContainerStatus(Struct):
    name: str
    state: dict[str, _Reason] = {}


class _Status(_Reason, rename="camel"):
    phase: str = "Pending"
    conditions: list[_Reason] = []
    container_statuses: list[_ContainerStatus] = []


class _Metadata(Struct, rename="camel"):
    deletion_timestamp: str | None = None


class Pod(Struct):
    metadata: _Metadata
    status: _Status

    @property
    def is_over(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed") or bool(
            self.metadata.deletion_timestamp
        )

    @property
    def is_running(self) -> bool:
        own = [each for each in self.status.container_statuses if each.name == CONTAINER]
        return not self.is_over and any("running" in each.state for each in own)

    @property
    def is_hopeless(self) -> bool:
        waiting = {each.reason for each in self._reasons}
        stuck = {"ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}
        return self.is_over or bool(waiting & {*stuck, "CreateContainerConfigError"})

    @property
    def trouble(self) -> str:
        said = (f"{each.reason} {each.message}".strip() for each in self._reasons)
        return next(filter(None, said), f"it is {self.status.phase}")

    @property
    def _reasons(self) -> list[_Reason]:
        states = [state for each in self.status.container_statuses for state in each.state.values()]
        return [self.status, *states, *self.status.conditions]


class _PolicySpec(Struct, rename="camel"):
    pod_selector: Json = {}
    policy_types: list[str] = []
    egress: list[object] = []


class Policy(Struct):
    spec: _PolicySpec

    @property
    def closes_the_network(self) -> bool:
        spec = self.spec
        return not spec.pod_selector and "Egress" in spec.policy_types and not spec.egress


def name(owner: str, key: str) -> str:
    return f"botharness-{owner.rpartition('_')[2]}-{key}".replace("_", "-")


def manifest(target: KubernetesTarget, owner: str, key: str, root: str) -> Json:
    """The Human's template is laid over the defaults, and what the host relies on over that."""
    memory = f"{target.memory_mb}Mi"
    container = {
        "name": CONTAINER,
        "image": target.image,
        "command": ["sleep", "infinity"],
        "resources": {
            "requests": {"cpu": f"{round(target.cpus * 1000)}m", "memory": memory},
            "limits": {"memory": memory},
        },
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [{"name": "work", "mountPath": root}, {"name": "tmp", "mountPath": "/tmp"}],
    }
    defaults = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "shareProcessNamespace": True,  # Its first process then reaps orphans.
        "terminationGracePeriodSeconds": 1,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": _USER,
            "runAsGroup": _USER,
            "fsGroup": _USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [
            {"name": "work", "emptyDir": {}},
            {"name": "tmp", "emptyDir": {"medium": "Memory"}},
        ],
    }
    labels = {OWNER: owner, KEY: key}
    relied_on = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name(owner, key), "namespace": target.namespace, "labels": labels},
        "spec": {"restartPolicy": "Never", "activeDeadlineSeconds": target.deadline_seconds},
    }
    merged: Json = _over(_over({"spec": defaults}, template_of(target)), relied_on)
    return merged


def template_of(target: KubernetesTarget) -> Json:
    import yaml  # Slow to import.

    try:
        found = msgspec.convert(yaml.safe_load(target.template) or {}, Json)
        spec = msgspec.convert(found.get("spec", {}), Json)
        require(len(msgspec.json.encode(found)) < 2**20, "The template is too large.")
    except (yaml.YAMLError, msgspec.MsgspecError, TypeError, RecursionError) as error:
        why = f"The template is not the YAML of a Pod: {clip(str(error), 200)}"
        raise Refusal("invalid-params", why) from None
    require(
        not any(map(spec.get, _HOST_SPACES)),
        f"With {', '.join(_HOST_SPACES)}, a Pod is no sandbox. Take that out of the template.",
    )
    return found


def _over(below: Any, above: Any) -> Any:
    """Null takes a field away. Items of a list that have the same `name` are merged."""
    if isinstance(below, dict) and isinstance(above, dict):
        merged = below | {key: _over(below.get(key), value) for key, value in above.items()}
        return {key: value for key, value in merged.items() if value is not None}
    if (lower := _by_name(below)) and (upper := _by_name(above)):
        return list(_over(lower, upper).values())
    return above


def _by_name(items: Any) -> Json | None:
    if isinstance(items, list) and all(isinstance(each, dict) and "name" in each for each in items):
        return {f"{each['name']} {each.get('mountPath')}": each for each in items}
    return None
