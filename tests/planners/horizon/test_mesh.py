import numpy as np
import pytest

from benchmarks.horizon_cases import STRUCTURAL, family
from outplay import PENNY_MATCHING
from planners.clock import Clock
from planners.horizon.mesh import Mesh
from planners.horizon.model import Model


@pytest.mark.parametrize("pta", [family("sparse", 4, 1), STRUCTURAL["gamble"][0]])
def test_a_growing_mesh_has_distinct_points_and_mixtures_that_give_each_successor(pta):
    mesh = Mesh(Model.of_automaton(pta, PENNY_MATCHING, 0.0, exact=False))
    for _ in range(6):
        _, origins, shares = mesh.split(np.flatnonzero(mesh.is_open)[:30])
        new_points = mesh.points[len(mesh) - len(origins) :]
        assert np.einsum("ij,ijk->ik", shares, mesh.points[origins]) == pytest.approx(new_points)
        mesh.remix(np.flatnonzero(mesh.is_open)[:10], origins, mesh.norms, 1e-9, Clock())
    assert len(np.unique(mesh.points.round(10), axis=0)) == len(mesh) > 10
    assert mesh.weights.min() >= 0
    mixed = np.einsum("e,ej,ejk->ek", mesh.chances, mesh.weights, mesh.points[mesh.supports])
    moved = np.einsum("pq,qb,qak->pabk", mesh.points, pta.bias, pta.transitions)
    assert mixed == pytest.approx(moved.reshape(mixed.shape), abs=1e-12)
