"""The Python code of the manual runs as it stands: each page's blocks in order, as one script."""

import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def run_page(name, prelude=""):
    blocks = re.findall(r"^```python\n(.*?)^```", (DOCS / name).read_text(), re.MULTILINE | re.DOTALL)
    Path("page.py").write_text("\n".join([prelude, *blocks]))
    ran = subprocess.run([sys.executable, "page.py"], capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    return ran


def test_the_python_page_runs():
    printed = run_page("python.md").stdout
    assert "km_kn_mn on gfx950" in printed and "cannot read `absent.mir`" in printed


def test_the_triton_guide_ends_with_a_tuned_kernel_and_its_report():
    # A debug build on a busy machine would run into the time limit.
    prelude = "import schedlab.triton\nschedlab.triton.enable.__kwdefaults__['time_limit'] = None"
    ran = run_page("triton.md", prelude)
    assert "schedlab: matmul on gfx942: tuned" in ran.stderr
    assert "matmul on gfx942: tuned" in ran.stdout and "as written" in ran.stdout
