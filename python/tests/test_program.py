"""Scripts under the program, whose path `scripts/test-python` gives."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def script(path, *options):
    command = [os.environ["GLIDEFIELD_PROGRAM"], "script", path, *options]
    environment = {**os.environ, "GLIDEFIELD_PYTHON": sys.executable}
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_golly_module_is_the_same_under_the_program(tmp_path):
    (tmp_path / "all.py").write_text(
        "import sys, golly._state, pytest\n"
        "assert not golly._state.link.is_direct\n"
        f"sys.exit(int(pytest.main(['-q', {str(ROOT / 'python/tests/test_golly.py')!r}])))\n"
    )
    assert " passed" in script(tmp_path / "all.py")


def test_the_examples():
    pulsar = ROOT / "assets/patterns/pulsar.rle"
    assert script(ROOT / "python/examples/heat.py", "--open", pulsar) == "period 3, heat 42.7\n"
    assert "rule = B3/S23" in script(ROOT / "python/examples/collisions.py", "--answer", "2", "--output", "-")
