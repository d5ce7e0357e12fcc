"""Runs Sherpa 2.2 at parton level with our inputs. SHERPA names the folder of its conda environment.

Only its generator Amegic has polarised beams. That writes its matrix elements as C++, so those runs need g++.
"""

import math
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

from yukawalab.generation.hard import model
from yukawalab.generation.hard.diagrams import members


def beam_name(particle, polarisation):
    """Amegic labels a positron by the chirality of its field, which is opposite to its helicity."""
    sign = "+" if particle * polarisation > 0 else "-"
    return f"{particle}({abs(polarisation)}h{sign})" if polarisation else str(particle)


def run_card(process, events, precision):
    beams = process.beams
    settings = {
        "EVENTS": events,
        "EVENT_GENERATION_MODE": "Unweighted",
        "EVENT_OUTPUT": "LHEF[events]",
        "FILE_SIZE": 10**9,
        "ERROR": precision,
        "FINISH_OPTIMIZATION": "Off",
        "BEAM_1": 11,
        "BEAM_2": -11,
        "BEAM_ENERGY_1": beams.energy / 2,
        "BEAM_ENERGY_2": beams.energy / 2,
        "PDF_LIBRARY": "PDFESherpa" if beams.isr else "None",
        "ME_SIGNAL_GENERATOR": "Amegic" if any(beams.polarisation) else "Comix",
        "SCALES": "VAR{8315}",
        "SHOWER_GENERATOR": "None",
        "FRAGMENTATION": "Off",
        "ME_QED": "Off",
        "MI_HANDLER": "None",
        "BEAM_REMNANTS": 0,
        "EW_SCHEME": 3,  # α from G_F, M_W and M_Z
        "GF": model.FERMI_CONSTANT,
        "WIDTH_SCHEME": "Fixed",
        "ACTIVE[25]": int(model.HIGGS in process.final),
        "WIDTH[25]": 0,
        "STABLE[25]": 1,
        "STABLE[15]": 1,
        "YUKAWA[5]": model.MASSES[model.BOTTOM],
        "YUKAWA_MASSES": "Fixed",
    }
    for particle, mass in process.masses.items():
        settings |= {
            f"MASS[{particle}]": mass,
            f"MASSIVE[{particle}]": 1,
            f"WIDTH[{particle}]": model.WIDTHS.get(particle, 0),
        }
    selectors = set()
    for subset, lowest in enumerate(process.lowest_masses):
        pair = [process.final[index] for index in members(subset)]
        if len(pair) == 2 and lowest > sum(process.masses.get(abs(particle), 0) for particle in pair):
            selectors.add(f"Mass {pair[0]} {pair[1]} {lowest} E_CMS")
    for electron in {11, -11} & set(process.final):
        if process.cuts.electron_degrees:
            widest = -math.log(math.tan(math.radians(process.cuts.electron_degrees) / 2))
            selectors.add(f"PseudoRapidity {electron} {-widest} {widest}")
        if process.cuts.electron_energy:
            selectors.add(f"Energy {electron} {process.cuts.electron_energy} E_CMS")
    incoming = " ".join(map(beam_name, (11, -11), beams.polarisation, strict=True))
    sections = {
        "run": [f"{name} {value}" for name, value in settings.items()],
        "processes": [f"Process {incoming} -> {' '.join(map(str, process.final))}", "Order (0,*)", "End process"],
        "selector": sorted(selectors),
    }
    return "".join(
        f"({name}){{\n" + "".join(f"{line};\n" for line in lines) + f"}}({name})\n" for name, lines in sections.items()
    )


def run(process, folder, events=0, precision=0.01):
    """The cross section and its error in fb, and the CPU seconds. A second run in a folder reuses the integration."""
    if "SHERPA" not in os.environ:
        sys.exit("Set SHERPA to a folder made by: micromamba create -p DIR -c conda-forge sherpa=2.2")
    Path(folder, "Run.dat").write_text(run_card(process, events, precision))
    if any(process.beams.polarisation):
        compile_amegic(folder)
    before = cpu_seconds_of_children()
    output = subprocess.check_output([program()], cwd=folder, text=True, stderr=subprocess.STDOUT)
    seconds = cpu_seconds_of_children() - before
    value, error = re.findall(r" : (\S+) pb \+- \( (\S+) pb", re.sub(r"\x1b\[[\d;]*m", "", output))[-1]
    return 1e3 * float(value), 1e3 * float(error), seconds


def program():
    return Path(os.environ["SHERPA"], "bin/Sherpa")


def compile_amegic(folder):
    """A first run writes the code. The matrix elements and the phase space each become a library."""
    subprocess.run([program()], cwd=folder, capture_output=True, check=False)  # ends with status 1
    (sources,) = Path(folder, "Process/Amegic").glob("P2_*")
    libraries = sources.parent / "lib"
    libraries.mkdir()
    headers = Path(os.environ["SHERPA"], "include/SHERPA-MC")
    parts = {sources.name: "2_*/*.C"} | {each.name: f"{each.name}/*.C" for each in sources.glob("fsrchannels*")}
    for name, pattern in parts.items():
        library = libraries / f"libProc_{name}.so"
        subprocess.run(["g++", "-shared", "-fPIC", "-I", headers, "-o", library, *sources.glob(pattern)], check=True)


def cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
