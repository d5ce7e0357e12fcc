"""The tasks that follow the preselection: the jet tagger and the event model."""

from collections.abc import Sequence
from dataclasses import replace

from yukawalab.analyses.couplings.categories import classify_events, tag_sample, train_event_model
from yukawalab.analyses.couplings.methods.learners import EVENT_MODEL, TAGGER_FILE, model_file
from yukawalab.analyses.couplings.plan import Plan
from yukawalab.analyses.couplings.productions import shard_count, tagger_collisions, with_higgs_decay
from yukawalab.seeds import derive_seed
from yukawalab.tagging.flavours import FLAVOUR_CODES
from yukawalab.tagging.tagger import tag_test_jets, train_tagger
from yukawalab.workflow.task import Task

TEST_SHARE = 0.12  # jets to test the tagger on, for each that it learns from
FLAVOUR_SHARES = {"tau": 0.08}  # tau jets are easy to tell, and slow to generate


class FlavourPlan:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        study, sizes = plan.study, plan.study.sizes
        self.jets = {
            "training": self._jet_shards("training", 1),
            "test": self._jet_shards("test", TEST_SHARE),
            "other-tune": self._jet_shards("other-tune", TEST_SHARE, study.systematics.other_tune),
        }
        shape = (sizes.tagger_width, sizes.tagger_layers, sizes.tagger_epochs)
        field, seed = study.detector.tracker.field_tesla, derive_seed(study.seed, "tagger")
        self.tagger = Task(TAGGER_FILE, train_tagger, self.jets["training"], field, *shape, seed)
        self.tests = {
            name: Task(f"events/scores/tagger.{name}.parquet", tag_test_jets, self.tagger, self.jets[name])
            for name in ("test", "other-tune")
        }
        preselection = plan.scores["best"]
        self.tags = [
            Task(f"events/tags/{name}.parquet", tag_sample, self.tagger, plan.events, number, preselection)
            for number, name in enumerate(plan.names)
        ]
        data = (plan.samples, plan.variables, self.tags)
        self.models = [
            Task(
                model_file(EVENT_MODEL, fold),
                train_event_model,
                *data,
                preselection,
                sizes.folds,
                fold,
                sizes.network_epochs,
                derive_seed(study.seed, "event model", fold),
            )
            for fold in range(sizes.folds)
        ]
        self.categories = Task(
            "events/scores/event-model.parquet", classify_events, *data, plan.models["best"], self.models
        )

    @property
    def shards(self) -> list[Task]:
        return [shard for flavours in self.jets.values() for shards in flavours.values() for shard in shards]

    def _jet_shards(self, purpose: str, share: float, settings: Sequence[str] = ()) -> dict[str, list[Task]]:
        """H → qq, gg and ττ events that no yield uses, by flavour."""
        study = self._plan.study
        collisions = tagger_collisions(study)
        collisions = replace(collisions, settings=(*collisions.settings, *settings))
        shards: dict[str, list[Task]] = {flavour: [] for flavour in FLAVOUR_CODES}
        for flavour, codes in FLAVOUR_CODES.items():
            count = shard_count(study, share * study.sizes.tagger_events * FLAVOUR_SHARES.get(flavour, 1) / len(codes))
            for code in codes:
                shards[flavour] += self._plan.simulate(
                    f"tagger.{purpose}.{code}", with_higgs_decay(collisions, code), count
                )
        return shards
