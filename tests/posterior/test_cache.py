"""When compiled code is reused, on a small package that has a copy of the decorator."""

import os
import shutil
import subprocess
import sys

import pytest

from glvpinn.inference.kernels import jit

CALLEE = "from toy.jit import compiled\n@compiled\ndef inner():\n    return {}\n"
CALLER = (
    "from toy.jit import compiled\nfrom toy.callee import inner\n"
    "@compiled\ndef outer():\n    return 10 * inner()\n"
)


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "toy"
    folder.mkdir()
    shutil.copy(jit.__file__, folder)
    (folder / "callee.py").write_text(CALLEE.format(1))
    (folder / "caller.py").write_text(CALLER)
    return folder


def result_and_hits(package, **variables):
    code = "from toy.caller import outer; print(outer(), len(outer.stats.cache_hits))"
    inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", code], cwd=package.parent, env=inherited | variables
    )
    return tuple(map(int, printed.split()))


def test_code_is_reused_until_a_callee_in_another_file_changes(package):
    assert result_and_hits(package) == (10, 0)
    assert result_and_hits(package) == (10, 1)
    (package / "callee.py").write_text(CALLEE.format(2))
    assert result_and_hits(package) == (20, 0)


def test_it_runs_where_no_cache_can_be_written(package):
    # A file in a folder's place stops even a user whom permissions do not.
    blocked = package / "__pycache__"
    blocked.touch()
    assert result_and_hits(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (10, 0)
    assert not list(package.parent.rglob("*.nbi"))


def test_importing_the_estimator_loads_no_compiler():
    code = "import sys, glvpinn.estimators.posterior; print({'numba', 'jax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
