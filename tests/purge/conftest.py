from tests.audiences.conftest import loft, town  # noqa: F401
