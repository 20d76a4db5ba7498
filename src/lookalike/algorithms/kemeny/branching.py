"""Close the gap that the relaxation leaves: HiGHS picks the lightest arcs that cut some cycles.

That choice is a lower bound. While other cycles survive it, they are added and the choice is made again.
"""

import logging
from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np

from lookalike.algorithms.kemeny.cycles import Cycles
from lookalike.algorithms.kemeny.graph import Graph
from lookalike.arrays import Array


def lightest_cut(graph: Graph, cycles: Cycles, start: Array, seconds: float) -> tuple[Array | None, float]:
    """Which arcs to cut, or None if the time ran out, and a lower bound on their weight.

    `start` marks arcs that cut every cycle.
    """
    arcs, columns = np.unique(cycles.arcs, return_inverse=True)
    # The solver's tolerances are absolute, and suit weights of 1 and more.
    unit = min(1.0, float(np.median(graph.weights[arcs])))
    model = highspy.HighsLp()
    model.num_col_, model.num_row_ = len(arcs), len(cycles)
    model.col_cost_ = graph.weights[arcs] / unit
    model.col_lower_, model.col_upper_ = np.zeros(len(arcs)), np.ones(len(arcs))
    model.row_lower_, model.row_upper_ = np.ones(len(cycles)), np.full(len(cycles), np.inf)
    model.integrality_ = [highspy.HighsVarType.kInteger] * len(arcs)
    matrix = model.a_matrix_
    matrix.format_ = highspy.MatrixFormat.kRowwise
    matrix.start_, matrix.index_, matrix.value_ = cycles.offsets, columns, np.ones(len(columns))

    solver = highspy.Highs()
    options = {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0, "time_limit": max(seconds, 0.0)}
    # The start is nearly always optimal, so the time goes to the proof.
    options["mip_heuristic_effort"] = 0.0
    options |= {f"mip_heuristic_run_{name}": False for name in ("rins", "rens", "root_reduced_cost")}
    for name, value in options.items():
        solver.setOptionValue(name, value)
    solver.passModel(model)
    solver.setSolution(len(arcs), np.arange(len(arcs), dtype=np.int32), start[arcs].astype(np.float64))
    status = _status_after_running(solver)
    if status == highspy.HighsModelStatus.kTimeLimit:
        return None, unit * max(solver.getInfo().mip_dual_bound, 0.0)
    if status != highspy.HighsModelStatus.kOptimal:
        logging.getLogger("lookalike").warning("HiGHS gave up on the proof: %s", solver.modelStatusToString(status))
        return None, 0.0
    is_cut = np.zeros(len(graph.weights), bool)
    is_cut[arcs] = np.array(solver.getSolution().col_value) > 0.5
    return is_cut, float(graph.weights[is_cut].sum())


def _status_after_running(solver: highspy.Highs) -> highspy.HighsModelStatus:
    """On a new thread: a thread's first solve fixes how many threads HiGHS uses there, and any other count fails.

    So a program's own solves, before or after ours, neither break ours nor are broken by it.
    """
    with ThreadPoolExecutor(1) as thread:
        thread.submit(solver.run).result()
        thread.submit(solver.resetGlobalScheduler, False).result()
    return solver.getModelStatus()
