import os
import subprocess
import sys


def test_a_pipe_in_code_page_1252_gets_words_for_what_it_lacks():
    script = (
        "from mscfast.cli import main; main(['--version'], standalone_mode=False); "
        "print('ρ = −0.3, ΔR² ≥ 0, é, 猫')"
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    said = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, check=True)
    assert said.stdout.decode("cp1252").splitlines()[-1] == r"rho = -0.3, DeltaR² >= 0, é, \u732b"
