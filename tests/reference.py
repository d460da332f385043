"""Right answers, each confirmed by a second method."""

import json
from pathlib import Path

from outplay import JointPSA


def reference(name):
    return json.loads((Path(__file__).parent / "data" / f"{name}.json").read_text())


AXELROD_CASES = [case for case in reference("axelrod")["strategies"] if "machine" in case]


def machine_of(case):
    machine = case["machine"]
    return JointPSA(machine["next"], [[chance, 1 - chance] for chance in machine["p_C"]])
