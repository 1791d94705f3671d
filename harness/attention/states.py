"""Every move that an Admission can make.

An Admission is *observed* once its content is in the Orchestrator's log, and stays so while that
turn is open, across restarts too. How the turn ends decides the rest. If it completes, the
Admission is *handled*, with or without a reply, unless the bot chose to ignore or defer it. If it
fails, nothing is in doubt and the Admission is *retryable*: the next turn takes it up without
quoting it again. If an outside effect was in flight at a crash, nobody can tell whether it
happened, so the Admission *needs repair* and only the Human moves it on.
"""

from enum import Enum

from harness.attention.records import AdmissionState

_PENDING = AdmissionState.PENDING
_OBSERVED = AdmissionState.OBSERVED
_HANDLED = AdmissionState.HANDLED
_DEFERRED = AdmissionState.DEFERRED
_RETRYABLE = AdmissionState.RETRYABLE
_NEEDS_REPAIR = AdmissionState.NEEDS_REPAIR
_IGNORED = AdmissionState.IGNORED

SETTLED = (_HANDLED, _IGNORED)


class Move(Enum):
    REQUEUE = ((_PENDING,), _PENDING)  # Into another lane.
    OBSERVE = ((_PENDING, _RETRYABLE), _OBSERVED)
    COMPLETE = ((_OBSERVED, _DEFERRED), _HANDLED)  # A deferred one lives on in its reminder.
    ANSWERED = ((_OBSERVED, _RETRYABLE), _HANDLED)  # By a turn that will now never complete.
    IGNORE = ((_OBSERVED,), _IGNORED)  # The bot chose to, or the Human stopped the turn.
    REFUSE = ((_OBSERVED, _RETRYABLE, _NEEDS_REPAIR), _IGNORED)  # The model's server refuses it.
    DEFER = ((_OBSERVED,), _DEFERRED)
    FAIL = ((_OBSERVED,), _RETRYABLE)
    PASS_ON = ((_DEFERRED,), _DEFERRED)  # Another audience gets its reminder.
    DOUBT = ((_OBSERVED,), _NEEDS_REPAIR)
    REASSIGN = ((_NEEDS_REPAIR,), _NEEDS_REPAIR)  # To the audience that would try it again.
    RENEW = ((_OBSERVED, _RETRYABLE, _NEEDS_REPAIR), _PENDING)  # To be harvested anew.
    RETRY = ((_NEEDS_REPAIR, _RETRYABLE), _RETRYABLE)
    DROP = ((_NEEDS_REPAIR, _RETRYABLE, _PENDING, _DEFERRED), _IGNORED)

    def __init__(self, sources: tuple[AdmissionState, ...], target: AdmissionState) -> None:
        self.sources = sources
        self.target = target
