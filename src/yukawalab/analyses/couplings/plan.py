"""The tasks of a study, from its events to the scores of its methods."""

from collections.abc import Mapping
from pathlib import Path

from yukawalab.analyses.couplings.catalogue import channel_of, methods_of, needed_variables
from yukawalab.analyses.couplings.features import variables_shard
from yukawalab.analyses.couplings.files.dataset import VariableFiles
from yukawalab.analyses.couplings.files.samples import chain_of, file_samples, table_reading
from yukawalab.analyses.couplings.methods.folds import Training, score_events, train_classifier
from yukawalab.analyses.couplings.methods.images import images_shard
from yukawalab.analyses.couplings.methods.method import Classifier, ImageSource, Method
from yukawalab.analyses.couplings.productions import productions
from yukawalab.analyses.couplings.sampling import AnyCollisions, Sampling
from yukawalab.analyses.couplings.simulate import simulate_shard
from yukawalab.config.dijet import DijetStudy
from yukawalab.events.variables import names_of
from yukawalab.formats.files import FileVersion
from yukawalab.formats.readers.tables import TableFile
from yukawalab.samples.files import file_seed, files_by_shard
from yukawalab.samples.measurement import particles_from_file
from yukawalab.samples.table_rows import variables_from_table
from yukawalab.seeds import derive_seed
from yukawalab.workflow.directory import safe_name
from yukawalab.workflow.task import Task, files_of


class Plan:
    """`names`, `samples`, `events` and `variables` each have an entry for each sample.

    `learnt_shares` are those of `Sampling`. Without them, the samples that follow the pilot have one shard each.
    """

    def __init__(self, study: DijetStudy, learnt_shares: Mapping[str, float]) -> None:
        self.study = study
        self.sampling = Sampling(study)
        self.channel = channel_of(study)
        self.variable_sets = self.channel.sets_for(needed_variables(study))

        generated = productions(self.sampling, learnt_shares)
        self.names = [production.name for production in generated]
        self.samples = [production.sample for production in generated]
        self.events = [self.simulate(each.name, each.collisions, each.shards) for each in generated]
        for sample, patterns in file_samples(study).items():
            name = safe_name(sample.process)
            self.names.append(name)
            self.samples.append(sample)
            files = files_by_shard(patterns)
            self.events.append([self._read(f"{name}/{shard}.parquet", source) for shard, source in files.items()])
        self.variables = [[self._variables(shard) for shard in shards] for shards in self.events]

        self.images: dict[ImageSource, list[Task[Path]]] = {}
        self.trainings: dict[str, Training] = {}
        self.models: dict[str, list[Task[Path]]] = {}
        self.scores: dict[str, Task[Path]] = {}
        for method in methods_of(study):
            if method.classifier is not None:
                self._learn(method, method.classifier)

    @property
    def variable_files(self) -> VariableFiles:
        shards = [files_of(tasks) for tasks in self.variables]
        return VariableFiles(self.samples, shards, identifying=names_of(self.channel.baseline))

    def simulate(self, name: str, collisions: AnyCollisions, shards: int) -> list[Task[Path]]:
        # Consecutive seeds: Pythia has so few that random ones could repeat within a large sample.
        first_seed = derive_seed(self.study.seed, name)
        return [
            Task(
                f"events/particles/{name}/{number:04}.parquet",
                simulate_shard,
                collisions,
                self.study.detector,
                self.study.sizes.shard_events,
                first_seed + number,
            )
            for number in range(shards)
        ]

    def _read(self, shard: str, source: FileVersion) -> Task[Path]:
        """A flat table has no particles, and gives its variables at once."""
        study = self.study
        if isinstance(source.open(study.tables), TableFile):
            return Task(f"events/variables/{shard}", variables_from_table, source, study.tables, table_reading(study))
        seed = file_seed(study.seed, "file", source.path)
        return Task(f"events/particles/{shard}", particles_from_file, source, chain_of(study), seed)

    def _variables(self, shard: Task[Path]) -> Task[Path]:
        if shard.function is variables_from_table:
            return shard
        electron, positron = self.study.polarisation
        return Task(_beside(shard, "variables"), variables_shard, shard.file, self.variable_sets, (electron, positron))

    def _images(self, source: ImageSource) -> list[Task[Path]]:
        if source not in self.images:
            self.images[source] = [self._draw(shard, source) for shards in self.events for shard in shards]
        return self.images[source]

    def _draw(self, shard: Task[Path], source: ImageSource) -> Task[Path]:
        seed = derive_seed(self.study.seed, "b tag", shard.output)
        return Task(_beside(shard, source.folder), images_shard, shard.file, source, seed)

    def _learn(self, method: Method, classifier: Classifier) -> None:
        folds = self.study.sizes.folds
        images = files_of(self._images(classifier.images)) if classifier.images else []
        training = Training(method.name, classifier, method.cuts, self.variable_files, images, folds)
        seeds = [derive_seed(self.study.seed, method.name, fold) for fold in range(folds)]
        models: list[Task[Path]] = [
            Task(method.model_file(fold), train_classifier, training, fold, seed) for fold, seed in enumerate(seeds)
        ]
        self.trainings[method.name] = training
        self.models[method.name] = models
        self.scores[method.name] = Task(
            f"events/scores/{method.name}.parquet", score_events, training, files_of(models), seeds[0]
        )


def _beside(shard: Task[Path], folder: str) -> str:
    return shard.output.replace("events/particles/", f"events/{folder}/", 1)
