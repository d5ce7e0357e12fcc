"""The numbers of arXiv:2202.02534, at 250 GeV and 250 fb⁻¹. They appear only as labelled comparisons."""

from yukawalab.analyses.couplings.channels.channel import Published

CROSS_SECTIONS_FB = {
    "zh": 46.9,
    "ww_fusion": 7.74,
    "zz": 1030,
    "ww": 15_400,
    "qq": 50_200,
    "enuw": 5140,
    "eez": 4730,
}

# Table II: before the cuts, and after each in turn
CUT_FLOW = {
    "zh": (11_725, 8854, 8161, 7967, 7772, 6963, 4623, 4535, 4331),
    "ww_fusion": (1942, 1322, 1072, 969, 946, 855, 554, 500, 475),
    "zz": (257_250, 83_565, 49_099, 16_086, 14_072, 10_951, 7546, 4995, 856),
    "ww": (3_850_000, 409_174, 291_164, 145_018, 53_070, 27_265, 4344, 3385, 1677),
    "qq": (12_550_000, 33_876, 4376, 4043, 4009, 2619, 2193, 2008, 277),
    "enuw": (1_285_000, 242_224, 169_402, 83_310, 4478, 447, 109, 91, 50),
    "eez": (1_182_500, 241_020, 144_559, 38_178, 0, 0, 0, 0, 0),
}

# Table III: signal, background, significance
SELECTIONS = {
    "cuts": (4806, 2860, 54.9),
    "bdt": (7768, 664, 84.6),
    "fcnn": (10_989, 2384, 95.0),
    "cnn": (5525, 13_965, 39.6),
    "cuts+bdt": (4147, 197, 62.9),
    "cuts+fcnn": (4350, 410, 63.1),
    "cuts+cnn": (4142, 994, 57.8),
}

# Table IV
COUPLINGS = {
    "cuts": {"bb": 0.021, "cc": 0.34, "ss": 70},
    "bdt": {"bb": 0.016, "cc": 0.16, "ss": 36},
    "fcnn": {"bb": 0.013, "cc": 0.16, "ss": 35},
    "cuts+bdt": {"bb": 0.021, "cc": 0.21, "ss": 47},
    "cuts+fcnn": {"bb": 0.021, "cc": 0.22, "ss": 48},
}

PAPER = Published(
    setting="The paper's numbers are for 250 GeV and 250 fb⁻¹, without initial-state radiation.",
    cross_sections_fb=CROSS_SECTIONS_FB,
    cut_flow=CUT_FLOW,
    selections=SELECTIONS,
    couplings=COUPLINGS,
)
