"""Our hard processes beside MadGraph, Whizard and Sherpa, and across the cut on forward electrons.

SHERPA=DIR YUKAWALAB_SAMPLES=DIR python -m validation.hard_processes [madgraph shapes whizard sherpa forward]
"""

import json
import math
import os
import sys
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pylhe
from scipy import stats

from benchmarks import sherpa
from yukawalab.generation.hard import model
from yukawalab.generation.hard.amplitudes.matrix_element import MatrixElement
from yukawalab.generation.hard.diagrams import Diagrams
from yukawalab.generation.hard.process import BeamSetup, Cuts, HardProcess
from yukawalab.generation.hard.sampler import Sampler
from yukawalab.kinematics.momenta import invariant_mass, magnitude, transverse

MADGRAPH = Path(__file__).parents[1] / "tests/generation/hard/data/madgraph-cross-sections.json"
TAGGED = {"electron_degrees": 10.0, "electron_energy": 5.0}
SHAPES = {
    "veveh": ("ve ve~ h", Cuts()),
    "vevebb": ("ve ve~ b b~", Cuts(pair_mass=20.0)),
    "evud": ("e- ve~ u d~", Cuts(quark_pair_mass=10.0, **TAGGED)),
}
QUARK_PAIRS = [f"{quark} {quark}~" for quark in model.QUARKS]
# Whizard's values in fb at 240 GeV with ISR. The first three are from github.com/HEP-FCC/EventProducer; the others are
# a CEPC set that is probably Whizard's. None states its cuts, so only sums that hardly feel a cut are listed.
WHIZARD = {
    "μμH": (6.764, ["mu+ mu- h"]),
    "ννH": (46.19, [f"{neutrino} {neutrino}~ h" for neutrino in model.NEUTRINOS]),
    "qq": (54970, QUARK_PAIRS),
    "μνqq": (2423, ["mu- vm~ u d~", "mu- vm~ c s~", "mu+ vm u~ d", "mu+ vm c~ s"]),
    "νeνe qq": (146, [f"ve ve~ {pair}" for pair in QUARK_PAIRS]),
    "other ννqq": (224, [f"{neutrino} {neutrino}~ {pair}" for neutrino in ("vm", "vt") for pair in QUARK_PAIRS]),
}
SHERPA = [
    ("u u~ d d~", BeamSetup(240.0, isr=False), Cuts()),
    ("u u u~ u~", BeamSetup(365.0, isr=False), Cuts()),
    ("u d~ s c~", BeamSetup(161.0, isr=False), Cuts()),
    ("ta+ ta- b b~", BeamSetup(365.0, isr=False), Cuts()),
    ("mu+ mu- mu+ mu-", BeamSetup(91.2, isr=False), Cuts()),
    ("e+ e- ve ve~", BeamSetup(500.0, isr=False), Cuts(**TAGGED)),
    ("e+ e- e+ e-", BeamSetup(250.0, isr=False), Cuts(pair_mass=20.0, **TAGGED)),
    ("ve ve~ d d~", BeamSetup(1000.0, isr=False), Cuts()),
    ("e- ve~ c s~", BeamSetup(240.0, isr=False), Cuts(quark_pair_mass=30.0, electron_degrees=0.5, electron_energy=1.0)),
    ("e+ e-", BeamSetup(240.0, isr=False), Cuts(**TAGGED)),
    ("b b~ h", BeamSetup(365.0, isr=False), Cuts()),
    ("mu+ mu- h", BeamSetup(240.0), Cuts()),
    ("mu- vm~ u d~", BeamSetup(240.0), Cuts()),
    ("d d~", BeamSetup(240.0), Cuts()),
    ("ve ve~ h", BeamSetup(500.0, (-0.8, 0.3), isr=False), Cuts()),
    ("mu- vm~ u d~", BeamSetup(250.0, (0.8, -0.3), isr=False), Cuts()),
    ("e- ve~ u d~", BeamSetup(250.0, (0.8, 0.3), isr=False), Cuts(quark_pair_mass=10.0, **TAGGED)),
    ("c c~", BeamSetup(250.0, (-0.8, 0.0), isr=False), Cuts()),
]
RNG = np.random.default_rng(1)


def cross_section(process, precision=1e-3):
    return Sampler.adapted(process).integrate(precision, RNG)


def report(label, ours, theirs, tolerance):
    """Whether two values with errors are within a relative `tolerance`, or within 3σ if that is None."""
    change = ours[0] / theirs[0] - 1
    pull = (ours[0] - theirs[0]) / math.hypot(ours[1], theirs[1])
    agree = abs(pull) < 3 if tolerance is None else abs(change) < tolerance
    values = "".join(f"{value:>11.5g} ± {error:<8.2g}" for value, error in (ours, theirs))
    verdict = (f"{pull:+6.1f}σ" if theirs[1] else "") + ("" if agree else "  DIFFERS")
    print(f"{label:<46}{values}{change:+7.2%} {verdict}", flush=True)
    return agree


def total(weights):
    return weights.sum(), math.sqrt(weights @ weights)


def fusion_alone(process):
    """The weighted events of the whole process, times the share of |M|² that its W diagram has alone."""
    events = Sampler.adapted(process).weighted(2_000_000, RNG)
    beams = np.broadcast_to(process.beams.energy / 2 * np.array([[1, 0, 0, 1], [1, 0, 0, -1]]), (len(events), 2, 4))
    momenta = np.concatenate([beams, events.momenta], axis=1)
    diagrams = Diagrams(events.pdg)
    whole = MatrixElement(diagrams, process.masses)(momenta).sum(axis=(0, 1))
    diagrams.centres = {line: rest for line, rest in diagrams.centres.items() if abs(line.particle) == model.W}
    return total(events.weight * MatrixElement(diagrams, process.masses)(momenta).sum(axis=(0, 1)) / whole)


def madgraph():
    for row in json.loads(MADGRAPH.read_text())["rows"]:
        beams = BeamSetup(float(row["energy"]), tuple(row["polarisation"]), row["isr"])
        process = HardProcess.named(row["final_state"], beams, Cuts(**row["cuts"]))
        ours = fusion_alone(process) if row["fusion_alone"] else cross_section(process, 7e-4)
        tolerance = 0.02 if row["isr"] else 0.005 if model.HIGGS in process.final else 0.015
        remarks = " ISR" * row["isr"] + " fusion alone" * row["fusion_alone"]
        label = f"{process.name} {beams.energy:g} {beams.polarisation}{remarks}"
        yield report(label, ours, (row["fb"], row["error"]), tolerance)


def observables(momenta):
    """Each particle's energy, p_T and cos θ, and each pair's mass."""
    pairs = [invariant_mass(momenta[:, a] + momenta[:, b]) for a, b in combinations(range(momenta.shape[1]), 2)]
    return [*momenta[..., 0].T, *transverse(momenta).T, *(momenta[..., 3] / magnitude(momenta)).T, *pairs]


def shapes():
    """Kolmogorov-Smirnov tests. A file passes if its smallest p, times the number of tests, is above 1%."""
    for name, (final_state, cuts) in SHAPES.items():
        sampler = Sampler.adapted(HardProcess.named(final_state, BeamSetup(240.0, isr=False), cuts))
        ours = sampler.unweighted(100_000 / sampler.cross_section.value, RNG).with_unit_weights(RNG)
        file = pylhe.LHEFile.fromfile(Path(os.environ["YUKAWALAB_SAMPLES"], f"madgraph-{name}-240.lhe.gz"))
        records = [{p.id: (p.e, p.px, p.py, p.pz) for p in event.particles if p.status == 1} for event in file.events]
        theirs = np.array([[record[particle] for particle in ours.pdg] for record in records])
        pairs = zip(observables(ours.momenta), observables(theirs), strict=True)
        chances = [stats.ks_2samp(*pair).pvalue for pair in pairs]
        print(f"{final_state:<14}{len(chances)} tests: smallest p {min(chances):.3f}, median {np.median(chances):.2f}")
        yield min(chances) * len(chances) > 0.01


def whizard():
    for label, (theirs, final_states) in WHIZARD.items():
        values, errors = np.transpose(
            [cross_section(HardProcess.named(name, BeamSetup(240.0))) for name in final_states]
        )
        yield report(label, (values.sum(), np.linalg.norm(errors)), (theirs, 0), 0.02)


def against_sherpa():
    for final_state, beams, cuts in SHERPA:
        process = HardProcess.named(final_state, beams, cuts)
        with TemporaryDirectory() as folder:
            theirs = sherpa.run(process, folder, precision=0.005)[:2]
        label = f"{final_state} {beams.energy:g} {beams.polarisation}" + " ISR" * beams.isr
        yield report(label, cross_section(process), theirs, 0.02 if beams.isr else None)


def forward():
    """Massive fermions inside a cut on the electrons' angle plus massless ones outside it, beside the total."""
    for final_state in ("e- ve~ u d~", "e+ e- ve ve~", "e+ e- b b~"):
        process = HardProcess.named(final_state, BeamSetup(240.0, isr=False), Cuts(pair_mass=30.0))
        whole = cross_section(process)
        events = Sampler.adapted(process).weighted(1_000_000, RNG)
        electrons = events.momenta[:, np.abs(events.pdg) == model.ELECTRON]
        nearest = np.degrees(np.arcsin(transverse(electrons) / magnitude(electrons))).min(axis=1)
        for degrees in (1.0, 3.0, 10.0):
            outside = cross_section(
                HardProcess(process.final, process.beams, Cuts(30.0, electron_degrees=degrees)), 2e-3
            )
            yield report(
                f"{final_state}, outside {degrees:g}°", total(events.weight[nearest >= degrees]), outside, None
            )
            inside = total(events.weight[nearest < degrees])
            joined = inside[0] + outside.value, math.hypot(inside[1], outside.error)
            yield report(f"{final_state}, joined at {degrees:g}°", joined, whole, None)


CHECKS = {"madgraph": madgraph, "shapes": shapes, "whizard": whizard, "sherpa": against_sherpa, "forward": forward}

if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or CHECKS:
        print(f"\n== {name}")
        if not all(list(CHECKS[name]())):
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
