"""The table `tagging`: the tagger's efficiencies on jets that it did not learn from."""

from itertools import permutations

from yukawalab.analyses.couplings.fit.yields import TOO_FEW
from yukawalab.report.content import Row
from yukawalab.report.result_table import value_and_error
from yukawalab.tagging.flavours import FLAVOURS
from yukawalab.tagging.performance import TaggedJets

MISTAG_RATES = (0.001, 0.01, 0.1)
# Nobody looks for light jets, and tau jets are no background to any other flavour.
PAIRS = [
    (flavour, against) for flavour, against in permutations(FLAVOURS, 2) if flavour != "light" and against != "tau"
]


def tagging_table(nominal: TaggedJets, other_tune: TaggedJets) -> list[Row]:
    rows = []
    for flavour, against in PAIRS:
        for mistag in MISTAG_RATES:
            efficiency = nominal.efficiency(flavour, against, mistag)
            row: Row = {"flavour": flavour, "against": against, "mistag": mistag}
            row |= value_and_error("efficiency", efficiency, "error")
            row |= value_and_error("other_tune", other_tune.efficiency(flavour, against, mistag))
            rows.append(row | {"status": "ok" if efficiency else TOO_FEW})
    return rows
