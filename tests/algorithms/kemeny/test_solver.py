from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import highspy
import numpy as np
import pytest
from scipy import sparse

from lookalike.algorithms.kemeny import branching, subsets
from lookalike.algorithms.kemeny.solver import solve


def cost_of(wins, order):
    return np.tril(wins[np.ix_(order, order)], -1).sum()


def random_wins(seed, size, density=1.0, whole=True):
    random = np.random.default_rng(seed)
    wins = random.integers(0, 4, (size, size)) if whole else random.exponential(1e-3, (size, size))
    return wins * (random.random((size, size)) < density) * (1 - np.eye(size))


def check(wins, solution, optimum):
    assert sorted(solution.order) == list(range(len(wins)))
    assert solution.optimal
    assert [solution.cost, solution.lower_bound, cost_of(wins, solution.order)] == pytest.approx([optimum] * 3)


@pytest.mark.parametrize("exact_up_to", [subsets.MAX_ITEMS, 1], ids=["subsets", "search"])
@pytest.mark.parametrize("seed", range(40))
def test_equals_brute_force(seed, exact_up_to, monkeypatch):
    monkeypatch.setattr(subsets, "MAX_ITEMS", exact_up_to)
    wins = random_wins(seed, 1 + seed % 7, [1, 0.5, 0.3][seed % 3], whole=seed % 4 > 0)
    if seed % 5 == 0 and len(wins) < 7:
        twice = [0, *range(len(wins))]
        wins = wins[np.ix_(twice, twice)]
    optimum = min(cost_of(wins, order) for order in permutations(range(len(wins))))
    check(wins, solve(sparse.csr_array(wins), 30), optimum)


def test_proofs_equal_dynamic_programming(monkeypatch):
    cuts, lightest_cut = [], branching.lightest_cut
    monkeypatch.setattr(branching, "lightest_cut", lambda *given: cuts.append(1) or lightest_cut(*given))
    for seed in range(60):
        wins = random_wins(seed, 17, whole=seed % 3 > 0)
        monkeypatch.setattr(subsets, "MAX_ITEMS", 17)
        optimum = solve(sparse.csr_array(wins), 30).cost
        monkeypatch.setattr(subsets, "MAX_ITEMS", 1)
        check(wins, solve(sparse.csr_array(wins), 30), optimum)
    assert cuts, "no case needed branching"


@pytest.mark.parametrize("seconds", [0, 0.002, 0.2])
@pytest.mark.parametrize(("size", "density"), [(80, 1), (600, 0.01)])
def test_a_search_cut_short_reports_its_true_cost_and_no_proof(size, density, seconds):
    wins = random_wins(0, size, density)
    solution = solve(sparse.csr_array(wins), seconds)
    assert solution.lower_bound < solution.cost == cost_of(wins, solution.order)
    assert not solution.optimal


def test_many_components_with_long_cycles():
    random = np.random.default_rng(0)
    rings = [np.roll(np.eye(size), 1, 1) * random.integers(2, 9, size) for size in [3, 5, 20, 40, 400] * 3]
    wins = sparse.block_diag(rings).toarray()
    shuffled = random.permutation(len(wins))
    wins = wins[np.ix_(shuffled, shuffled)]
    check(wins, solve(sparse.csr_array(wins), 30), sum(ring[ring > 0].min() for ring in rings))


def test_the_same_input_gives_the_same_order():
    wins = sparse.csr_array(random_wins(1, 25))
    assert solve(wins, 30).order.tolist() == solve(wins, 30).order.tolist()


def test_strengths_decide_only_what_the_votes_leave_open():
    wins = sparse.csr_array(([1.0, 1.0], ([0, 2], [1, 3])), (4, 4))
    assert solve(wins, 1, np.array([1.0, 0.0, 2.0, 3.0])).order.tolist() == [2, 3, 0, 1]


def test_proofs_and_a_programs_own_threaded_solves_leave_each_other_alone(monkeypatch):
    def own_solve():
        solver = highspy.Highs()
        solver.setOptionValue("output_flag", False)
        solver.setOptionValue("threads", 2)
        solver.addVar(0, 1)
        solver.run()
        return solver.getModelStatus() == highspy.HighsModelStatus.kOptimal

    def proofs():
        cases = (random_wins(seed, 17, whole=seed % 3 > 0) for seed in range(60))
        return all(solve(sparse.csr_array(wins), 30).optimal for wins in cases)

    cuts, lightest_cut = [], branching.lightest_cut
    monkeypatch.setattr(branching, "lightest_cut", lambda *given: cuts.append(lightest_cut(*given)) or cuts[-1])
    for steps in ([own_solve, proofs], [proofs, own_solve]):
        with ThreadPoolExecutor(1) as program:
            assert all(program.submit(step).result() for step in steps)
    assert cuts, "no case needed branching"
    assert all(is_cut is not None for is_cut, _ in cuts)
