"""The tasks of a study, from its events to the scores of its preselections."""

from yukawalab.analyses.couplings.baseline.images import images_shard
from yukawalab.analyses.couplings.features import variables_shard
from yukawalab.analyses.couplings.files.samples import chain_of, file_samples, table_reading
from yukawalab.analyses.couplings.methods.classifiers import score_events, train_classifier
from yukawalab.analyses.couplings.methods.learners import Learner, learner_of, model_file
from yukawalab.analyses.couplings.productions import productions
from yukawalab.analyses.couplings.simulate import simulate_shard
from yukawalab.config.dijet import DijetStudy
from yukawalab.formats.files import FileVersion
from yukawalab.formats.readers.tables import TableFile
from yukawalab.generation.generator import Collisions
from yukawalab.samples.files import file_seed, files_by_shard
from yukawalab.samples.measurement import particles_from_file
from yukawalab.samples.table_rows import variables_from_table
from yukawalab.seeds import derive_seed
from yukawalab.workflow.directory import safe_name
from yukawalab.workflow.task import Task


class Plan:
    def __init__(self, study: DijetStudy) -> None:
        self.study = study
        planned = productions(study)
        self.names = [production.name for production in planned]
        self.samples = [production.sample for production in planned]
        self.events = [self.simulate(p.name, p.collisions, p.shards) for p in planned]
        for sample, patterns in file_samples(study).items():
            name = safe_name(sample.process)
            self.names.append(name)
            self.samples.append(sample)
            files = files_by_shard(patterns)
            self.events.append([self._read(f"{name}/{shard}.parquet", source) for shard, source in files.items()])
        self.variables = [[self._variables(shard) for shard in shards] for shards in self.events]
        self.learners: dict[str, Learner] = {m: learner_of(m, study.sizes) for m in study.methods if m != "cuts"}
        self.images = self._images() if any(lr.model == "cnn" for lr in self.learners.values()) else []
        self.models: dict[str, list[Task]] = {}
        self.scores: dict[str, Task] = {}
        for method in self.learners:
            self._learn(method)

    def simulate(self, name: str, collisions: Collisions, shards: int) -> list[Task]:
        # Consecutive seeds: Pythia has so few that random ones could repeat within a large sample.
        first_seed, size = derive_seed(self.study.seed, name), self.study.sizes.shard_events
        return [
            Task(
                f"events/particles/{name}/{n:04}.parquet",
                simulate_shard,
                collisions,
                self.study.detector,
                size,
                first_seed + n,
            )
            for n in range(shards)
        ]

    def _read(self, shard: str, source: FileVersion) -> Task:
        """A flat table has no particles, and gives its variables at once."""
        study = self.study
        if isinstance(source.open(study.tables), TableFile):
            return Task(f"events/variables/{shard}", variables_from_table, source, study.tables, table_reading(study))
        seed = file_seed(study.seed, "file", source.path)
        return Task(f"events/particles/{shard}", particles_from_file, source, chain_of(study), seed)

    def _variables(self, shard: Task) -> Task:
        if shard.function is variables_from_table:
            return shard
        return Task(_beside(shard, "variables"), variables_shard, shard, "best" in self.study.methods)

    def _images(self) -> list[Task]:
        card, seed = self.study.detector.b_tag, self.study.seed
        return [
            Task(_beside(shard, "images"), images_shard, shard, card, derive_seed(seed, "b tag", shard.output))
            for shards in self.events
            for shard in shards
        ]

    def _learn(self, method: str) -> None:
        learner, folds = self.learners[method], self.study.sizes.folds
        data = (learner, self.samples, self.variables, self.images if learner.model == "cnn" else [])
        seeds = [derive_seed(self.study.seed, method, fold) for fold in range(folds)]
        self.models[method] = [
            Task(model_file(method, fold), train_classifier, *data, folds, fold, seed)
            for fold, seed in enumerate(seeds)
        ]
        output = f"events/scores/{method}.parquet"
        self.scores[method] = Task(output, score_events, *data, self.models[method], seeds[0])


def _beside(shard: Task, kind: str) -> str:
    return shard.output.replace("events/particles/", f"events/{kind}/", 1)
