import shlex
from typing import Annotated

from msgspec import Meta, Struct

from harness.ids import BotId
from harness.store.fact import Fact

DEFAULT_LIMIT = 8

# It stands in a command line, where it must not be taken for an option.
_Word = Annotated[str, Meta(pattern=r"^[^-\s\x00][^\x00\n]*$", max_length=1000)]
_Cpus = Annotated[float, Meta(ge=0.01, le=1024)]
_Megabytes = Annotated[int, Meta(ge=128, le=2**24)]
AssignmentLimit = Annotated[int, Meta(ge=1, le=1000)]


class SshTarget(Struct, frozen=True, forbid_unknown_fields=True):
    """An account that the system's `ssh` signs in to without asking."""

    destination: _Word  # As `ssh` takes it.
    program: _Word = "botharness"  # Its path there, if it is not on the path of `ssh HOST COMMAND`.
    root: _Word | None = None  # Holds the Assignments' folders. By default in its data folder.
    config: _Word | None = None  # A file on the host, in place of `~/.ssh/config`.


class ContainerTarget(Struct, frozen=True, forbid_unknown_fields=True):
    """A container for each Assignment, with these limits."""

    image: _Word
    engine: _Word = "docker"  # Or `podman`, or the path of either.
    cpus: _Cpus = 2
    memory_mb: _Megabytes = 4096


class KubernetesTarget(Struct, frozen=True, forbid_unknown_fields=True):
    """A Pod for each Assignment, which requests this much."""

    image: _Word
    namespace: _Word = "botharness-workers"
    cpus: _Cpus = 0.5
    memory_mb: _Megabytes = 2048
    deadline_seconds: Annotated[int, Meta(ge=60, le=30 * 86_400)] = 86_400  # Of a Pod's life.
    start_seconds: Annotated[int, Meta(ge=1, le=86_400)] = 600  # To be scheduled and to start.
    template: Annotated[str, Meta(max_length=100_000)] = ""  # YAML of a Pod, laid over the host's.
    context: _Word | None = None
    kubeconfig: _Word | None = None
    kubectl: _Word = "kubectl"


class Machine(Struct, frozen=True, kw_only=True):
    """It has exactly one of `command`, `ssh`, `container` and `kubernetes`."""

    machine_id: str
    name: str
    purpose: str = ""
    limit: int = DEFAULT_LIMIT  # Of Assignments that run there at once.
    command: tuple[str, ...] = ()
    ssh: SshTarget | None = None
    container: ContainerTarget | None = None
    kubernetes: KubernetesTarget | None = None
    owner: str  # Marks what this profile creates there. A restored profile has another.
    restored: bool = False  # Nothing is started there until the Human has confirmed it.

    @property
    def is_enclosed(self) -> bool:
        """Whether each worker is in a sandbox already, with no network."""
        return bool(self.container or self.kubernetes)

    @property
    def summary(self) -> str:
        """With all that decides which program the host starts, for the Human."""
        if ssh := self.ssh:
            return f"ssh {f'-F {ssh.config} ' if ssh.config else ''}{ssh.destination} {ssh.program}"
        if self.container:
            return f"{self.container.engine} run {self.container.image}"
        if pods := self.kubernetes:
            cluster = "".join(f" {each}" for each in (pods.kubeconfig, pods.context) if each)
            return f"{pods.kubectl}{cluster}: {pods.image} in {pods.namespace}"
        return shlex.join(self.command)


class MachineGrant(Struct, frozen=True):
    bot_id: BotId
    machine_id: str
    folders: tuple[str, ...]  # On the Machine. Without any, its Assignments get scratch folders.


class MachineList(Struct, frozen=True):
    machines: list[Machine]
    grants: list[MachineGrant]


class MachineTest(Struct, frozen=True):
    system: str
    no_sandbox: str | None  # Why, and the fix. Without one, each command there needs approval.
    start_ms: float
    round_trip_ms: float


class MachineRemoved(Struct, frozen=True):
    not_cleared: str | None  # Why its folders, volumes or Pods may still be there.


class MachinesChanged(Fact, frozen=True):
    pass
