"""Fit the mixing angle of taus that Pythia decayed, with the models and templates of a finished tau-cp run.

    python validation/tau_pythia_closure.py RUN_DIRECTORY [EVENTS_FOR_EACH_ANGLE]

Pythia's manual has phiParity = π/2 as CP-even and 0 as CP-odd. The vertex in its source is
i sin φ_P + γ5 cos φ_P, which is ours at φ = φ_P − 90°. Pythia has its own form factors, tau mass and
lifetime. The script fails on a pull above 3.5.
"""

import math
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from yukawalab.analyses.tau_cp import columns as table
from yukawalab.analyses.tau_cp.colliders.pp.simulation import observe
from yukawalab.analyses.tau_cp.estimators.estimation import estimate
from yukawalab.analyses.tau_cp.fit.mixing_angle import bin_index, information
from yukawalab.analyses.tau_cp.fit.toys import fit_counts, wrapped
from yukawalab.analyses.tau_cp.json_files import read_json
from yukawalab.analyses.tau_cp.trained import chosen_models
from yukawalab.analyses.tau_cp.trials import result_file
from yukawalab.config.load import load_study
from yukawalab.generation.higgs_production import gluon_fusion_settings
from yukawalab.generation.pythia import start_pythia
from yukawalab.tau import true_taus

DEGREES = (0, 20, -20, 45, 90)
LARGEST_PULL = 3.5


def decay_of(record, tau):
    """The charge, the pions in our order, the neutrino and the flight vector."""
    daughters = [record[index] for index in tau.daughterList()]
    daughters.sort(key=lambda daughter: (daughter.idAbs() == 16, -daughter.charge() * tau.charge()))
    momenta = [(daughter.px(), daughter.py(), daughter.pz()) for daughter in daughters]
    flight = tau.xDec() - tau.xProd(), tau.yDec() - tau.yProd(), tau.zDec() - tau.zProd()
    return tau.charge(), momenta[:-1], momenta[-1], flight


def pythia_events(production, phi, events, seed):
    """A truth table for each channel."""
    settings = [
        *gluon_fusion_settings(production),
        "HiggsH1:parity = 4",
        f"HiggsH1:phiParity = {phi + math.pi / 2}",
    ]
    settings += ["111:mayDecay = off", "15:onMode = off"]
    settings += [f"15:onIfMatch = 16 {pions}" for pions in ("211", "211 111", "211 211 211")]
    pythia, decays = start_pythia(settings, seed, "production"), defaultdict(list)
    for _ in range(events):
        if pythia.next():
            record = pythia.event
            higgs = record[record[5].iBotCopyId()]
            pair = [decay_of(record, record[record[index].iBotCopyId()]) for index in higgs.daughterList()]
            pair.sort(key=lambda decay: -len(decay[1]))
            decays[tuple(len(decay[1]) for decay in pair)].append(pair)
    tables = {}
    for pairs in decays.values():
        sides = [[np.array(values) for values in zip(*side, strict=True)] for side in zip(*pairs, strict=True)]
        taus = tuple(true_taus(pions, neutrino, charge) for charge, pions, neutrino, _ in sides)
        tables["-".join(tau.mode.name for tau in taus)] = table.truth_columns(taus, (sides[0][3], sides[1][3]))
    return tables


def binned(directory, study, channel, truth, seed):
    """The events' counts in the run's bins, and its templates scaled to as many events."""
    name, models = chosen_models(study, directory, None)
    stored = read_json(directory / result_file(channel, name, name.trained_on, "templates"))
    events = observe(truth, channel, study.detector, name.trained_on, study.selection, seed)
    predicted = table.stacked(estimate(events, models[channel]), table.COEFFICIENTS)
    templates = np.array(stored["templates"]["nominal"])
    index = np.array(stored["bins"])[bin_index(predicted, np.array(stored["edges"]))]
    return np.bincount(index, minlength=templates.shape[1]), templates * len(index) / templates[..., 0].sum()


def fitted(counts, templates, phi):
    """The fitted angle less the true one, and its error, in degrees."""
    error = 1 / math.sqrt(counts.sum() * information(templates, phi))
    return np.degrees([wrapped(fit_counts(counts[None], templates.sum(axis=0))[0][0] - phi), error])


def main(directory, events):
    study = load_study(directory / "study.toml")
    pulls, by_channel = [], defaultdict(list)
    for seed, degrees in enumerate(DEGREES):
        phi = math.radians(degrees)
        truth = pythia_events(study.production, phi, events, seed)
        parts = {name: binned(directory, study, name, truth[name], seed) for name in study.channels}
        for name, part in parts.items():
            by_channel[name].append(fitted(*part, phi))
        counts, templates = zip(*parts.values(), strict=True)
        offset, error = fitted(np.concatenate(counts), np.concatenate(templates, axis=1), phi)
        selected = sum(map(np.sum, counts))
        print(f"φ = {degrees:3}°: fitted {degrees + offset:6.2f} ± {error:.2f}° on {selected:,} events")
        pulls.append(offset / error)
    for name, results in by_channel.items():
        offsets, errors = np.transpose(results)
        print(f"{name:8} χ² = {np.sum((offsets / errors) ** 2):4.1f} for {len(DEGREES)} angles")
    return max(np.abs(pulls)) < LARGEST_PULL


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 40_000))
