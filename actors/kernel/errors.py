"""What went wrong inside a nursery."""


def first_cause(error: Exception) -> Exception:
    """The first error in any nest of groups. The others are usually its consequences."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return error
