"""What a study must meet to be run. The schemas ask less, so that any stored study can still be opened."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import combinations

from yukawalab.config.base import Settings
from yukawalab.config.dijet import DijetStudy, Process
from yukawalab.config.pythia_settings import OF_HARD_PROCESSES, is_counterpart, plain_settings
from yukawalab.config.tau import TauStudy
from yukawalab.errors import InputError

Limits = Mapping[str, tuple[int, int]]  # the least and the most for each key
MOST_EVENTS, MOST_EPOCHS, MOST_NODES, MOST_LAYERS = 10**15, 10_000, 10_000, 100
LEAST_TO_LEARN_FROM = 100  # events: a tree needs 30 in each leaf, and a network holds a tenth out

DIJET_SIZES: Limits = {
    "events": (1, MOST_EVENTS),
    "shard_events": (50, 20_000),
    "pilot_events": (1000, 1_000_000),
    "folds": (2, 100),
    "bdt_events": (LEAST_TO_LEARN_FROM, MOST_EVENTS),
    "network_events": (LEAST_TO_LEARN_FROM, MOST_EVENTS),
    "network_epochs": (1, MOST_EPOCHS),
    "cnn_events": (LEAST_TO_LEARN_FROM, MOST_EVENTS),
    "cnn_epochs": (1, MOST_EPOCHS),
    "cnn_filters": (1, 2000),
    "tagger_events": (1, MOST_EVENTS),
    "tagger_epochs": (1, MOST_EPOCHS),
    "tagger_width": (16, 2048),
    "tagger_layers": (1, MOST_LAYERS),
}
TAU_SIZES: Limits = {
    "higgs_momenta": (200, MOST_EVENTS),
    "training_events": (500, MOST_EVENTS),
    "validation_events": (500, MOST_EVENTS),
    "test_events": (500, MOST_EVENTS),
    "paper_layers": (1, MOST_NODES),
    "paper_epochs": (1, MOST_EPOCHS),
    "paper_epochs_a1_a1": (1, MOST_EPOCHS),
    "paper_batch_sizes": (1, MOST_EVENTS),
    "bootstrap_replicas": (10, 1_000_000),
    "smearing_seeds": (3, 100_000),
    "smearing_events": (500, MOST_EVENTS),
    "integral_samples": (4, 4096),
    "network_width": (1, MOST_NODES),
    "network_epochs": (1, MOST_EPOCHS),
    "toys": (20, 1_000_000),
}


def check_dijet_limits(study: DijetStudy) -> None:
    _check_ranges("sizes", study.sizes, DIJET_SIZES)
    _check_processes_differ(study)
    _check_settings_take_effect(study)


def check_tau_limits(study: TauStudy) -> None:
    _check_ranges("sizes", study.sizes, TAU_SIZES)
    if len(study.sizes.paper_layers) > MOST_LAYERS:
        raise InputError(f"sizes.paper_layers: list at most {MOST_LAYERS} layers")
    if study.fit:
        _check_ranges("fit", study.fit, {"events": (1, MOST_EVENTS)})


def _check_ranges(table: str, settings: Settings, limits: Limits) -> None:
    for key, (least, most) in limits.items():
        given = getattr(settings, key)
        for value in given if isinstance(given, list) else [given]:
            if not least <= value <= most:
                raise InputError(f"{table}.{key}: should be between {least:,} and {most:,}, not {value:,}")


def _check_processes_differ(study: DijetStudy) -> None:
    """A new name adds a process, so a name spelt another way would count one twice or leave it switched on."""
    active = study.active_processes
    for (name, process), (other_name, other) in combinations(study.processes.items(), 2):
        are_both_on = name in active and other_name in active
        only_switches_off = name in active and not (other.final_states or other.pythia or other.files)
        if _plain(name) == _plain(other_name) and (are_both_on or only_switches_off):
            raise InputError(
                f"processes.{other_name}: the study already has processes.{name}; spell it so to change that "
                "process, or give a new one a name of its own"
            )
        are_generated = are_both_on and not (process.files or other.files)
        share_z_decays = process.z_decays == other.z_decays or "all" in (process.z_decays, other.z_decays)
        if are_generated and share_z_decays and _is_same_pythia_process(process, other):
            raise InputError(
                f"processes.{other_name} is the same process as processes.{name}, so it would count twice: "
                "set enabled = false for one of them"
            )


def _plain(name: str) -> str:
    return re.sub(r"(?<=\w)[ _-](?=\w)", "", unicodedata.normalize("NFKC", name).strip().casefold())


def _is_same_pythia_process(first: Process, second: Process) -> bool:
    if first.pythia and second.pythia:
        return plain_settings(first.pythia) == plain_settings(second.pythia)
    pythias, own = (first, second) if first.pythia else (second, first)
    return bool(pythias.pythia) and is_counterpart(pythias.pythia, own.final_states, own.mechanism)


def _check_settings_take_effect(study: DijetStudy) -> None:
    """Pythia cannot polarise its own processes, and its settings cannot change ours."""
    of_hard_processes = [line for line in study.pythia if OF_HARD_PROCESSES.match(line.strip().lower())]
    for name, process in study.active_processes.items():
        if process.has_own_hard_process and of_hard_processes:
            raise InputError(
                f"pythia: {of_hard_processes[0]!r} would not change processes.{name}, whose hard process is not "
                "Pythia's; remove it, or move it to a process that has pythia settings"
            )
        if any(study.polarisation) and process.pythia and not process.files:
            raise InputError(
                f"polarisation: Pythia cannot polarise processes.{name}; give it final_states or files, "
                "or set enabled = false"
            )
