from typing import Annotated

from msgspec import Meta, Struct

AssignmentLimit = Annotated[
    int, Meta(ge=1, le=32, description="How many Assignments may run at once, over all bots.")
]
StepLimit = Annotated[
    int, Meta(ge=1, le=10_000, description="How many model calls may follow one input.")
]


class Settings(Struct, frozen=True):
    assignment_limit: AssignmentLimit = 3
    orchestrator_steps: StepLimit = 25
    assignment_steps: StepLimit = 200
