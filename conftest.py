import pytest

pytest.register_assert_rewrite("tests")  # So that a helper's failed `assert` shows its values too.
