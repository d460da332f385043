"""The paper's last paragraph: a small PTA is solved within eps at a cost linear in the rounds."""

from outplay import PENNY_MATCHING, PTA, plan_horizon

MIXING = PTA([[[0.9, 0.1], [0.5, 0.5]], [[0.3, 0.7], [0.1, 0.9]]], [0.2, 0.9])


def test_one_grid_serves_every_horizon_when_the_pta_mixes():
    plans = {
        rounds: plan_horizon(
            MIXING, PENNY_MATCHING, rounds, method="grid", resolution=16, time_limit=None
        )
        for rounds in (5, 50, 500)
    }
    optimum = plan_horizon(MIXING, PENNY_MATCHING, 5, exact=True, time_limit=None).value
    assert plans[5].lower - 1e-9 <= optimum <= plans[5].upper + 1e-9
    assert all(plan.upper - plan.lower < 0.01 for plan in plans.values())
