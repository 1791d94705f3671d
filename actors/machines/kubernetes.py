"""A Pod for each Assignment, by way of `kubectl`, which knows every way to sign in to a cluster."""

from typing import TypeVar

import msgspec
import trio

from actors.machines.kinds import ENCLOSED_ROOT, Programs
from harness.machines import pods
from harness.machines.pods import Pod, Policy
from harness.machines.records import KubernetesTarget

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10


class Pods:
    def __init__(self, programs: Programs, target: KubernetesTarget, owner: str) -> None:
        self._programs = programs
        self._target = target
        self._owner = owner
        chosen = {"kubeconfig": target.kubeconfig, "context": target.context}
        options = [f"--{name}={value}" for name, value in chosen.items() if value]
        self._kubectl = [target.kubectl, *options, f"--namespace={target.namespace}"]

    async def command_line(self, key: str, *, networked: bool) -> list[str]:
        """Whether a Pod that is `networked` has a network is for the cluster's policies to say."""
        await self._require_policy()
        name = pods.name(self._owner, key)
        if (found := await self._get("pod", name, Pod)) and found.is_over:
            await self.remove(key)
        if found is None or found.is_over:
            pod = pods.manifest(self._target, self._owner, key, ENCLOSED_ROOT)
            creating = [*self._kubectl, "create", "--validate=false", "--filename=-"]
            await self._programs.run(creating, msgspec.json.encode(pod))
        if not (found and found.is_running):
            await self._await_start(key, name)
        worker = ["botharness", "worker", "--root", ENCLOSED_ROOT]
        return [
            *self._kubectl,
            "exec",
            "--stdin",
            f"--container={pods.CONTAINER}",
            name,
            "--",
            *worker,
        ]

    async def stopped(self, key: str) -> None:
        """The Pod holds the folder, so it stays until the work is over."""

    async def keys(self) -> list[str]:
        each_key = f'{{range .items[*]}}{{.metadata.labels.{pods.KEY}}}{{"\\n"}}{{end}}'
        listing = ["get", "pods", f"--selector={pods.OWNER}={self._owner}"]
        return (await self._run(*listing, f"--output=jsonpath={each_key}")).split()

    async def remove(self, key: str) -> None:
        await self._run("delete", "pod", pods.name(self._owner, key), "--ignore-not-found")

    async def _require_policy(self) -> None:
        """Commands run unasked only because their Pod has no way out but the host's proxy."""
        policy = await self._get("networkpolicy", pods.POLICY, Policy)
        if not (policy and policy.closes_the_network):
            raise self._programs.unavailable(
                f"the namespace {self._target.namespace} lacks the NetworkPolicy {pods.POLICY}, "
                "which takes the network from its Pods. Apply deploy/kubernetes/workers.yaml"
            )

    async def _await_start(self, key: str, name: str) -> None:
        pause, trouble = _FIRST_PAUSE, "the cluster did not answer"
        with trio.move_on_after(self._target.start_seconds):
            while (pod := await self._get("pod", name, Pod)) and not pod.is_hopeless:
                if pod.is_running:
                    return
                trouble = pod.trouble
                await trio.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE)
            trouble = pod.trouble if pod else "it was deleted"
        await self.remove(key)  # Its deadline counts only from its start.
        raise self._programs.unavailable(f"the Pod {name} did not start: {trouble}")

    async def _get(self, kind: str, name: str, record: type[T]) -> T | None:
        printed = await self._run("get", kind, name, "--ignore-not-found", "--output=json")
        try:
            return msgspec.json.decode(printed, type=record) if printed.strip() else None
        except msgspec.MsgspecError:
            raise self._programs.unavailable(f"kubectl did not print a {kind}") from None

    async def _run(self, *words: str) -> str:
        return await self._programs.run([*self._kubectl, *words])
