"""The vector kernels must give the same results where vectors are narrow, and compile for Arm."""

import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from lookalike.algorithms.kernels import dot
from lookalike.algorithms.matrices import eacsm
from lookalike.algorithms.local import minhash
from lookalike.algorithms.local import vocabulary
random = np.random.default_rng(0)
stack = (random.random((130, 20, 45)) < 0.03).astype(np.uint8)
values = random.integers(0, 16, (300, 128), np.uint8)
projection = {"projection": dot.paired(random.integers(-9, 9, (64, 128), np.int16)), "origin": np.zeros(64, np.int32)}
print(
    eacsm.lane_totals(stack[:2], eacsm.interleaved(stack), 5).tolist(),
    dot.dots(values[:3, :101] * 17, values[:, :101] * 17).tolist(),
    vocabulary.project(values, projection).tolist(),
    minhash.signatures(np.array([0, 9]), np.arange(9, dtype=np.uint16), 5).tolist(),
)
"""
ARM_SCRIPT = """
import llvmlite.binding as llvm, numba, numpy as np
from lookalike.algorithms.matrices import eacsm
kernel = eacsm._lane_totals = numba.njit(eacsm._lane_totals.py_func, _nrt=False)
stack = np.zeros((1, 3, 3), np.uint8)
eacsm.lane_totals(stack, eacsm.interleaved(stack), 5)
llvm.initialize_all_targets()
llvm.initialize_all_asmprinters()
machine = llvm.Target.from_triple("aarch64-unknown-linux-gnu").create_target_machine()
module = llvm.parse_assembly(kernel.inspect_llvm(kernel.signatures[0]))
module.triple, module.data_layout = machine.triple, str(machine.target_data)
print(machine.emit_assembly(module))
"""
GENERIC = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}


def output(script, **settings):
    return subprocess.check_output([sys.executable, "-c", script], env=os.environ | settings, text=True)


def test_a_processor_without_wide_vectors_gets_the_same_results():
    assert output(SCRIPT, **GENERIC) == output(SCRIPT)


def test_the_eacsm_kernel_compiles_to_arm_vector_code():
    assert "umin\tv" in output(ARM_SCRIPT, **GENERIC)
