"""Every benchmark, one after the other. Run it on an idle machine.

    DELPHES=DIR python -m benchmarks [NAME...]

Those that need trained models first run their studies into runs/, which later calls reuse.
"""

import subprocess
import sys
from pathlib import Path

HELPERS = ("__main__", "delphes", "sherpa", "tau_tools", "timing")
NAMES = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if path.stem not in HELPERS)

failed = []
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
