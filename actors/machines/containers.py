"""A container for each worker, and a volume that outlasts it. Docker and Podman take the same."""

from actors.machines.kinds import ENCLOSED_ROOT, Programs
from harness.machines.records import ContainerTarget

_OWNER = "botharness.owner"
_MOST_PROCESSES = 8192


class Containers:
    def __init__(self, programs: Programs, target: ContainerTarget, owner: str) -> None:
        self._programs = programs
        self._target = target
        self._label = f"{_OWNER}={owner}"
        self._prefix = f"botharness-{owner}-"

    async def command_line(self, key: str, *, networked: bool) -> list[str]:
        target, name = self._target, self._prefix + key
        await self.stopped(key)  # A killed host may have left it.
        if key not in await self.keys():
            await self._engine("volume", "create", "--label", self._label, name)
        return [
            target.engine, "run", "--interactive", "--rm", "--init", "--pull", "never",
            "--name", name, "--label", self._label, "--log-driver", "none",
            *(() if networked else ("--network", "none")),
            "--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--read-only",
            "--tmpfs", f"/tmp:rw,exec,mode=1777,size={target.memory_mb // 2}m",
            "--mount", f"type=volume,source={name},target={ENCLOSED_ROOT}",
            "--memory", f"{target.memory_mb}m", "--memory-swap", f"{target.memory_mb}m",
            "--cpus", f"{target.cpus:g}", "--pids-limit", str(_MOST_PROCESSES),
            "--entrypoint", "botharness", target.image, "worker", "--root", ENCLOSED_ROOT,
        ]  # fmt: skip

    async def stopped(self, key: str) -> None:
        """A worker that is stuck does not exit when its input ends."""
        if key in await self.running():
            await self._engine("rm", "--force", self._prefix + key)

    async def running(self) -> list[str]:
        return await self._listed("ps", "--all", "--format", "{{.Names}}")

    async def keys(self) -> list[str]:
        return await self._listed("volume", "ls", "--format", "{{.Name}}")

    async def remove(self, key: str) -> None:
        await self.stopped(key)
        await self._engine("volume", "rm", self._prefix + key)

    async def _listed(self, *words: str) -> list[str]:
        names = (await self._engine(*words, "--filter", f"label={self._label}")).split()
        return [name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)]

    async def _engine(self, *words: str) -> str:
        return await self._programs.run([self._target.engine, *words])
