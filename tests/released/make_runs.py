"""Store the smallest runs of a release, with some events and the scores that it gave them.

    git archive COMMIT src | tar -x -C FOLDER
    PYTHONPATH=FOLDER/src python tests/released/make_runs.py tests/released/format-N.tar.xz

The runs' own events are left out, to keep the archive small.
"""

import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

import yukawalab

EVENTS = 20
DIJET = {
    "methods": ["cuts", "bdt", "cuts+fcnn", "cnn", "best"],
    "processes.tautau.enabled": False,
    "sizes.events": 4000,
    "sizes.shard_events": 500,
    "sizes.bdt_events": 600,
    "sizes.cnn_events": 500,
    "sizes.cnn_epochs": 1,
    "sizes.cnn_filters": 2,
    "sizes.tagger_events": 1000,
}
TAU = {
    "channels": ["a1-a1"],
    "sizes.higgs_momenta": 1000,
    "sizes.training_events": 2000,
    "sizes.validation_events": 1500,
    "sizes.test_events": 2500,
    "sizes.paper_layers": [16],
    "sizes.paper_epochs": 1,
    "sizes.network_width": 16,
    "sizes.network_epochs": 2,
    "sizes.integral_samples": 8,
    "sizes.smearing_seeds": 3,
    "sizes.toys": 20,
}
TAU_MODELS = ["best", "integral", "network", "paper-nn", "acoplanarity", "polarimetric-vertex"]
RUNS = {
    "dijet": (DIJET, "events/particles/zh.cc/0000.parquet", [*DIJET["methods"][1:], "tagger"]),
    "tau-cp": (TAU, "events/a1-a1/smeared/test-0.parquet", TAU_MODELS),
}


def without_events(member):
    is_bulk = member.name.startswith(("dijet/", "tau-cp/")) and member.name.endswith(".parquet")
    member.uid = member.gid = 0
    return None if is_bulk else member


with TemporaryDirectory() as temporary, tarfile.open(sys.argv[1], "w:xz") as archive:
    folder = Path(temporary)
    (folder / "scores").mkdir()
    for study, (overrides, shard, models) in RUNS.items():
        run = yukawalab.run(study, folder / study, scale="quick", overrides=overrides, until="fit", workers=1)
        source, events = pq.ParquetFile(run.directory / shard), folder / "scores" / f"{study}.events.parquet"
        with pq.ParquetWriter(events, source.schema_arrow) as writer:
            writer.write_table(source.read().slice(0, EVENTS))
            writer.add_key_value_metadata({b"yukawalab": source.metadata.metadata.get(b"yukawalab", b"")})
        for model in models:
            yukawalab.apply(run.directory, events, folder / "scores" / f"{study}.{model}.parquet", model=model)
    for entry in sorted(folder.iterdir()):
        archive.add(entry, entry.name, filter=without_events)
