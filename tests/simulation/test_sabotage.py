"""The checks can fail: each way of breaking the host is caught, and named."""

import pytest

from tests.simulation.run import simulate
from tests.simulation.sabotage import SABOTAGES


@pytest.mark.parametrize("name", SABOTAGES)
def test_the_simulation_catches(name):
    sabotage = SABOTAGES[name]
    with sabotage.apply():
        results = (simulate(seed, focus=sabotage.focus) for seed in range(30))
        caught = next((result for result in results if result.broken), None)
    assert caught and caught.broken in sabotage.breaks, caught
    assert f"python -m tests.simulation --seed {caught.seed} " in str(caught)
