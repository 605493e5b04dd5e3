import re
import subprocess
import sys

from tests.support import ROOT


def test_two_windows_are_more_than_two_streams(tmp_path):
    command = [sys.executable, ROOT / "examples/pav_experiment.py", "--searches", "200"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    alarms = [float(share) for share in re.findall(r"([\d.]+)% false alarms", printed)]
    pavs, ours = alarms[::2], alarms[1::2]
    assert len(pavs) == len(ours) == 2
    assert max(ours) < 10 < min(pavs)
    assert (tmp_path / "pav.png").read_bytes().startswith(b"\x89PNG")
