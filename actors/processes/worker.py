"""Calls functions for the host, one at a time.

It first reads a pickle of the host's import path. After that, a request is a pickle of
`(function, arguments)` and an answer is one of `(result, error)`, each after its length in 8 bytes.
"""

import os
import pickle
import sys


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a library reads or prints must not touch the conversation.
    for descriptor in (0, 1):
        os.dup2(2, descriptor)
    sys.path[:] = pickle.load(requests)
    while length := int.from_bytes(requests.read(8)):
        answer = _answer(requests.read(length))
        answers.writelines((len(answer).to_bytes(8), answer))
        answers.flush()


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps((function(*arguments), None))
    except Exception as error:
        return pickle.dumps((None, _portable(error)))


def _portable(error: Exception) -> Exception:
    """Pickling drops the traceback, and fails for some exceptions."""
    import traceback

    trace = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(repr(error))
    copy.add_note(f"In the worker process:\n{trace}")
    return copy


if __name__ == "__main__":
    main()
