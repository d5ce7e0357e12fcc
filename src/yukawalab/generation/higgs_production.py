"""Momenta of Higgs bosons from gluon fusion."""

import numpy as np

from yukawalab.arrays import Floats
from yukawalab.config.tau import GluonFusion
from yukawalab.errors import YukawalabError
from yukawalab.generation.pythia import start_pythia

HIGGS_ID = 25
_PROCESS_RECORD_HIGGS = 5
_FAILURES_IN_A_ROW = 100


def gluon_fusion_settings(production: GluonFusion) -> list[str]:
    """Initial-state showers and primordial k_T give the Higgs boson its p_T, so the later steps are off."""
    return [
        f"Beams:eCM = {production.energy}",
        "HiggsSM:gg2H = on",
        f"{HIGGS_ID}:m0 = {production.higgs_mass}",
        f"{HIGGS_ID}:onMode = off",
        f"{HIGGS_ID}:onIfAny = 15",
        "PartonLevel:MPI = off",
        "PartonLevel:FSR = off",
        "HadronLevel:Hadronize = off",
    ]


def generate_higgs(production: GluonFusion, events: int, seed: int) -> Floats:
    """Unweighted (E, px, py, pz), put on the mass shell: Pythia's width would only add noise."""
    pythia = start_pythia([*gluon_fusion_settings(production), "HadronLevel:all = off"], seed, "production")
    momenta = np.empty((events, 3))
    for row in momenta:
        if not any(pythia.next() for _ in range(_FAILURES_IN_A_ROW)):
            raise YukawalabError("production: Pythia fails on every event; check the energy and the Higgs mass")
        higgs = pythia.event[pythia.event[_PROCESS_RECORD_HIGGS].iBotCopyId()]
        row[:] = higgs.px(), higgs.py(), higgs.pz()
    return np.column_stack([np.hypot(np.linalg.norm(momenta, axis=1), production.higgs_mass), momenta])
