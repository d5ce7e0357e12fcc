"""The tasks that follow the preselection: the jet tagger and the event classifier."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from yukawalab.analyses.couplings.categories import (
    SkimFiles,
    classify_events,
    event_classifier_file,
    tag_sample,
    train_event_classifier,
)
from yukawalab.analyses.couplings.fit.results import FlavourFiles
from yukawalab.analyses.couplings.methods.trained import TAGGER_FILE
from yukawalab.analyses.couplings.plan import Plan
from yukawalab.analyses.couplings.productions import shard_count, with_higgs_decay
from yukawalab.config.dijet_catalogue import PRESELECTION
from yukawalab.seeds import derive_seed
from yukawalab.tagging.flavours import FLAVOUR_CODES
from yukawalab.tagging.tagger import JetSamples, TaggerSize, tag_test_jets, train_tagger
from yukawalab.workflow.task import Task, files_of

TEST_FRACTION = 0.12  # jets to test the tagger on, for each that it learns from
FLAVOUR_FRACTIONS = {"tau": 0.08}  # tau jets are easy to tell, and slow to generate


class FlavourPlan:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._study = plan.study
        self.shards: list[Task[Path]] = []  # of the tagger's own events
        self.tagger = self._train_tagger()
        self.test_jets = self._test_tagger("test")
        self.other_tune_jets = self._test_tagger("other-tune", self._study.systematics.other_tune)
        self.tags = [self._tag(sample, name) for sample, name in enumerate(plan.names)]

        skim = SkimFiles(plan.variable_files, files_of(self.tags), plan.variable_sets)
        self.models = [self._train_event_classifier(skim, fold) for fold in range(self._study.sizes.folds)]
        self.categories: Task[Path] = Task(
            "events/scores/event-model.parquet",
            classify_events,
            skim,
            files_of(plan.models[PRESELECTION]),
            files_of(self.models),
        )

    @property
    def files(self) -> FlavourFiles:
        return FlavourFiles(self.test_jets.file, self.other_tune_jets.file, self.categories.file, files_of(self.tags))

    def _train_tagger(self) -> Task[Path]:
        study = self._study
        size = TaggerSize(study.sizes.tagger_width, study.sizes.tagger_layers, study.sizes.tagger_epochs)
        jets = self._jets("training", 1)
        seed = derive_seed(study.seed, "tagger")
        return Task(TAGGER_FILE, train_tagger, jets, study.detector.tracker.field_tesla, size, seed)

    def _test_tagger(self, purpose: str, settings: Sequence[str] = ()) -> Task[Path]:
        jets = self._jets(purpose, TEST_FRACTION, settings)
        return Task(f"events/scores/tagger.{purpose}.parquet", tag_test_jets, self.tagger.file, jets)

    def _jets(self, purpose: str, fraction: float, settings: Sequence[str] = ()) -> JetSamples:
        """Plans H → qq, gg and ττ events that no yield uses."""
        study = self._study
        collisions = self._plan.sampling.collisions("tagger.jets", self._plan.channel.tagger_process, "flavour_fit")
        collisions = replace(collisions, settings=(*collisions.settings, *settings))
        jets: dict[str, list[Path]] = {flavour: [] for flavour in FLAVOUR_CODES}
        for flavour, codes in FLAVOUR_CODES.items():
            events = fraction * study.sizes.tagger_events * FLAVOUR_FRACTIONS.get(flavour, 1) / len(codes)
            for code in codes:
                name = f"tagger.{purpose}.{code}"
                shards = self._plan.simulate(name, with_higgs_decay(collisions, code), shard_count(study, events))
                self.shards += shards
                jets[flavour] += files_of(shards)
        return jets

    def _tag(self, sample: int, name: str) -> Task[Path]:
        plan = self._plan
        return Task(
            f"events/tags/{name}.parquet",
            tag_sample,
            self.tagger.file,
            [files_of(shards) for shards in plan.events],
            sample,
            plan.scores[PRESELECTION].file,
            plan.channel.categories,
        )

    def _train_event_classifier(self, skim: SkimFiles, fold: int) -> Task[Path]:
        return Task(
            event_classifier_file(fold),
            train_event_classifier,
            skim,
            self._plan.scores[PRESELECTION].file,
            self._plan.channel.categories,
            folds=self._study.sizes.folds,
            fold=fold,
            epochs=self._study.sizes.network_epochs,
            seed=derive_seed(self._study.seed, "event model", fold),
        )
