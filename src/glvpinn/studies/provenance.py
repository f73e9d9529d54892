"""Where a result came from."""

import os
import platform
import re
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from glvpinn.io.saved_versions import versions


def origin() -> dict[str, Any]:
    """The commit, library versions and hardware of this process."""
    return {"commit": _commit(), "versions": versions(), "hardware": _hardware()}


def cost() -> dict[str, float]:
    """What this process has used so far, imports included."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return {"core_seconds": time.process_time(), "peak_mb": peak * bytes_a_unit / 1e6}


def _commit() -> str | None:
    """None outside a checkout; `-dirty` is appended if the package has uncommitted changes."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(Path(__file__).parents[1]), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        git("ls-files", "--error-unmatch", "__init__.py")
        return git("rev-parse", "HEAD") + ("-dirty" if git("status", "--porcelain", ".") else "")
    except (OSError, subprocess.CalledProcessError):
        return None


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    fields = re.findall(r"^(model name|cpu family)\s*: (.*)", text, flags=re.MULTILINE)
    processor = ", ".join(f"{key} {value}" for key, value in dict(fields).items())
    return f"{platform.system()} {platform.machine()}, {processor}, {os.cpu_count()} cores"
