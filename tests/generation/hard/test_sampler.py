import json
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate

from yukawalab.errors import InputError
from yukawalab.generation.hard import model, structure_function
from yukawalab.generation.hard.process import BeamSetup, Cuts, HardProcess
from yukawalab.generation.hard.sampler import Sampler
from yukawalab.kinematics.momenta import invariant_mass, magnitude, transverse

MADGRAPH = json.loads((Path(__file__).parent / "data/madgraph-cross-sections.json").read_text())["rows"]
AT_240 = [row for row in MADGRAPH if row["energy"] == 240 and not row["fusion_alone"] and not row["isr"]]


def sampler_of(name, energy=240.0, cuts=None, **beams):
    return Sampler.adapted(HardProcess.named(name, BeamSetup(energy, **beams), cuts), 20_000)


def total(weights):
    """With its error, for Poisson counts."""
    return weights.sum(), math.sqrt(weights @ weights)


def agree(first, second):
    return abs(first[0] - second[0]) < 3.5 * math.hypot(first[1], second[1])


def muon_pairs(s, electron=0.0, positron=0.0):
    """The closed form, in fb."""
    sin2 = model.SIN2_WEAK
    z = s / (s - model.Z_MASS**2 + 1j * model.Z_MASS * model.WIDTHS[model.Z]) / (sin2 * (1 - sin2))
    left, right = sin2 - 0.5, sin2
    beams = (((1 - electron) * (1 + positron), left), ((1 + electron) * (1 - positron), right))
    squares = sum(share * abs(1 + z * initial * final) ** 2 for share, initial in beams for final in (left, right))
    return 0.3893793721e12 * math.pi * model.ALPHA**2 / (3 * s) * squares


@pytest.mark.parametrize("row", AT_240, ids=lambda row: f"{row['final_state']} {row['polarisation']}")
def test_cross_sections_are_madgraphs(row, rng):
    sampler = sampler_of(
        row["final_state"], cuts=Cuts(**row["cuts"]), polarisation=tuple(row["polarisation"]), isr=False
    )
    assert agree(sampler.integrate(0.003, rng), (row["fb"], row["error"]))


@pytest.mark.parametrize(("energy", "polarisation"), [(91.0, (0.0, 0.0)), (250.0, (-0.8, 0.3)), (60.0, (0.8, 0.3))])
def test_muon_pairs_follow_the_closed_form(energy, polarisation, rng):
    ours = sampler_of("mu+ mu-", energy, polarisation=polarisation, isr=False).integrate(5e-4, rng)
    assert agree(ours, (muon_pairs(energy**2, *polarisation), 0))


@pytest.mark.parametrize("energy", [91.2, 240.0])
def test_isr_follows_the_radiator_of_both_beams_together(energy, rng):
    """In the leading logarithms, two structure functions of exponent ε make one of 2ε. Here by quadrature."""
    beta = 2 * structure_function.exponent(energy)

    def integrand(v):
        z = 1 - v ** (1 / beta)
        hard = (1 + z * z) / 2 - beta / 4 * ((1 + 3 * z * z) / 2 * math.log(z) + (1 - z) ** 2)
        return math.exp(beta * (0.75 - np.euler_gamma)) / math.gamma(1 + beta) * hard * muon_pairs(z * energy**2)

    at_peak, end = ((1 - (mass / energy) ** 2) ** beta for mass in (model.Z_MASS, 30.0))
    expected = integrate.quad(integrand, 0, end, points=[at_peak], limit=200)[0]
    ours = sampler_of("mu+ mu-", energy, Cuts(pair_mass=30.0)).integrate(5e-4, rng)
    assert ours.value == pytest.approx(expected, rel=0.004)  # they differ at order ε³


@pytest.mark.parametrize(("power", "moment_of_the_splitting"), [(0, 0), (1, -4 / 3), (2, -25 / 12), (4, -91 / 30)])
def test_the_structure_function_solves_the_evolution_equation(power, moment_of_the_splitting):
    """The mean of xⁿ is exp(ε Pₙ/2), where Pₙ = ∫ (xⁿ − 1) (1 + x²)/(1 − x) dx."""
    epsilon = structure_function.exponent(240.0)

    def integrand(v):
        loss = v ** (1 / epsilon)
        regular = structure_function.regular_part(loss, epsilon, structure_function.soft_norm(epsilon))
        return math.exp(-power * loss) * regular / epsilon

    mean = integrate.quad(integrand, 0, 50**epsilon, limit=200)[0]
    assert mean == pytest.approx(math.exp(epsilon * moment_of_the_splitting / 2), rel=5e-5)  # order ε³


def test_beam_spread_is_gaussian_and_flattens_the_z_peak(rng):
    events = sampler_of("mu+ mu-", model.Z_MASS, isr=False, spread=0.02).weighted(100_000, rng)
    shifts, weights = np.polynomial.hermite_e.hermegauss(60)
    expected = weights @ muon_pairs((model.Z_MASS * (1 + 0.02 / math.sqrt(2) * shifts)) ** 2) / weights.sum()
    assert events.weight.sum() == pytest.approx(expected, rel=0.006)
    assert expected < 0.7 * muon_pairs(model.Z_MASS**2)
    assert (events.beam_energies / (model.Z_MASS / 2)).std(axis=0) == pytest.approx([0.02, 0.02], rel=0.02)


@pytest.mark.parametrize("name", ["u u~", "e+ e- h", "e- ve~ c s~", "e+ e- ta+ ta-", "b b~ b b~"])
def test_events_conserve_momentum_and_are_on_shell(name, rng):
    events = sampler_of(name, cuts=Cuts(), spread=0.01).weighted(3000, rng)
    electron, positron = events.beam_energies.T
    expected = np.transpose([electron + positron, 0 * electron, 0 * electron, electron - positron])
    assert abs(events.momenta.sum(axis=1) + events.photons.sum(axis=1) - expected).max() < 1e-8
    assert abs(events.momenta[..., 0] - np.hypot(magnitude(events.momenta), events.masses)).max() < 1e-7
    assert abs(events.photons[..., 0] - magnitude(events.photons)).max() < 1e-8


def test_wide_photons_come_at_the_first_order_rate(rng):
    """(α/π) ∫ dx (1 + (1 − x)²)/x dcos θ/sin²θ × 2 σ(s (1 − x)), up to the higher orders that soft photons add."""
    events = sampler_of("mu+ mu-", 40.0).weighted(400_000, rng)
    energy, along = events.photons[..., 0], abs(events.photons[..., 3])
    is_seen = ((energy > 2) & (energy < 10) & (along < 0.9 * energy)).any(axis=1)
    spectrum = integrate.quad(lambda x: (1 + (1 - x) ** 2) / x * muon_pairs(1600 * (1 - x)), 0.1, 0.5)[0]
    expected = structure_function.THOMSON_ALPHA / math.pi * spectrum * 2 * math.atanh(0.9)
    assert events.weight[is_seen].sum() == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("name", ["e- ve~ u d~", "e+ e- ve ve~"])
def test_massive_electrons_join_the_massless_ones_at_a_cut(name, rng):
    events = sampler_of(name, isr=False).weighted(150_000, rng)
    electrons = events.momenta[:, np.abs(events.pdg) == model.ELECTRON]
    sine = (transverse(electrons) / magnitude(electrons)).min(axis=1)
    massless = sampler_of(name, cuts=Cuts(electron_degrees=2.0), isr=False).integrate(0.004, rng)
    assert agree(total(events.weight[sine > math.sin(math.radians(2))]), massless)
    assert events.weight[sine < 1e-4].sum() > 0.03 * massless.value


def test_an_electron_in_the_pipe_radiates_the_equivalent_photons(rng):
    """Up to Q² = r Q²_min their flux goes as (1 + (1 − x)²) ln r − 2 (1 − x) (1 − 1/r), with the electron's mass."""
    events = sampler_of("e- ve~ u d~", isr=False).weighted(400_000, rng)
    electron = events.momenta[:, events.pdg.index(model.ELECTRON)]
    x = 1 - electron[:, 0] / 120
    ratio = 1 + (transverse(electron) / (model.LIGHT_MASSES[model.ELECTRON] * x)) ** 2

    def per_photon(low, high):
        flux = (1 + (1 - x) ** 2) * math.log(high / low) - 2 * (1 - x) * (1 / low - 1 / high)
        return total((events.weight / flux)[(low <= ratio) & (ratio < high) & (electron[:, 3] > 0)])

    assert agree(per_photon(1, 5), per_photon(100, 1e6))
    assert per_photon(1, 5)[1] < 0.04 * per_photon(1, 5)[0]


def test_isr_leaves_an_electron_in_its_own_beam_pipe(rng):
    rates = []
    for isr in (True, False):
        events = sampler_of("e+ ve u~ d", isr=isr).weighted(60_000, rng)
        positron = events.momenta[:, events.pdg.index(-model.ELECTRON)]
        rates.append(events.weight[transverse(positron) < -1e-3 * positron[:, 3]].sum())
    assert 0.8 < rates[0] / rates[1] < 0.95  # single W falls steeply with the energy


def test_one_sample_serves_another_polarisation(rng):
    events = sampler_of("ta+ ta- h").weighted(50_000, rng)
    polarised = BeamSetup(240.0, (-0.8, 0.3))
    direct = sampler_of("ta+ ta- h", polarisation=polarised.polarisation).weighted(50_000, rng)
    reweighted = replace(events, weight=events.weight_for(polarised))
    for helicity in (-1, 1):  # a forward tau takes the electron's helicity
        chosen = [
            sample[(sample.spins[:, 0] == helicity) & (sample.momenta[:, 0, 3] > 20)] for sample in (reweighted, direct)
        ]
        assert agree(*(total(sample.weight) for sample in chosen))


def test_a_bias_makes_rare_events_common_and_changes_no_yield(rng):
    plain = sampler_of("mu- vm~ u d~")
    assert plain.pdg[:2] == (-1, 2)
    reference = plain.weighted(200_000, rng)

    def is_rare(events):
        return invariant_mass(events.momenta[:, 0] + events.momenta[:, 1]) > 110

    biased = plain.biased(lambda events: np.where(is_rare(events), 1.0, 0.01), rng)
    events = biased.unweighted(500, rng)
    assert is_rare(events).mean() > 30 * reference.weight[is_rare(reference)].sum() / reference.weight.sum()
    assert len(events) == pytest.approx(500 * biased.biased_cross_section, rel=0.06)
    for rare in (True, False):
        ours, expected = (sample.weight[is_rare(sample) == rare] for sample in (events, reference))
        assert agree(total(ours / 500), total(expected))


def test_a_bias_outside_its_range_is_refused(rng):
    with pytest.raises(ValueError, match="above 0"):
        sampler_of("u u~").biased(lambda events: np.zeros(len(events)), rng)


def test_a_ceiling_that_is_far_too_low_biases_nothing(rng):
    sampler = sampler_of("u d~ s c~")
    reference = sampler.weighted(100_000, rng)
    events = replace(sampler, ceiling=sampler.ceiling / 4).unweighted(50, rng)
    assert (events.weight > 1).mean() > 0.3
    repeated = events.with_unit_weights(rng)
    assert np.all(repeated.weight == 1)
    for lowest in (0, 60):
        ours, expected = (sample.weight[sample.momenta[:, 0, 0] > lowest] for sample in (events, reference))
        assert agree(total(ours / 50), total(expected))
        assert (repeated.momenta[:, 0, 0] > lowest).sum() == pytest.approx(ours.sum(), rel=0.01)


def test_events_do_not_depend_on_the_cache(grid_cache):
    def events():
        return sampler_of("ve ve~ h").unweighted(10, np.random.default_rng(5)).momenta

    cold = events()
    (path,) = (grid_cache / "grids").iterdir()
    written = path.stat().st_ino
    assert np.array_equal(events(), cold)
    assert path.stat().st_ino == written
    path.write_bytes(path.read_bytes()[:100])
    assert np.array_equal(events(), cold)


def test_like_flavours_share_a_grid_and_keep_their_names(grid_cache, rng):
    first, second = sampler_of("vm vm~ u u~"), sampler_of("c c~ vt~ vt")
    assert len(list((grid_cache / "grids").iterdir())) == 1
    assert first.weighted(10, rng).pdg == (2, -2, 14, -14)
    assert second.weighted(10, rng).pdg == (4, -4, 16, -16)


def test_colour_pairs_the_quarks_into_their_bosons(rng):
    events = sampler_of("u u~ d d~").unweighted(3, rng)
    masses = invariant_mass(events.momenta[:, 0] + events.momenta[np.arange(len(events)), events.partners[:, 0]])
    from_w = abs(events.mothers[:, 0]) == model.W
    assert np.median(masses[from_w]) == pytest.approx(model.W_MASS, abs=0.3)
    assert np.median(masses[~from_w]) == pytest.approx(model.Z_MASS, abs=1)
    neutral = sampler_of("u u~ s s~").cross_section.value
    assert (~from_w).mean() == pytest.approx(neutral / sampler_of("u u~ d d~").cross_section.value, rel=0.3)


@pytest.mark.parametrize(
    ("name", "beams", "message"),
    [
        ("ve ve~ x", {}, "Unknown final-state particle 'x'"),
        ("t t~", {}, "Unknown final-state particle 't'"),
        ("", {}, "give two fermions"),
        ("h h", {}, "give two fermions"),
        ("u u~ d d~ h", {}, "give two fermions"),
        ("u d~", {}, "charges must add up to zero"),
        ("e- mu+", {}, "lepton number"),
        ("mu- vm~ u s~", {}, "quark number"),
        ("b b~ h", {"energy": 130.0}, "more than 134.4 GeV"),
        ("u u~", {"energy": math.nan}, "energy must lie between"),
        ("u u~", {"polarisation": (-80, 30)}, "two fractions"),
        ("mu+ mu- h", {"polarisation": (1, 1)}, "is zero with these beams"),
    ],
)
def test_an_impossible_process_is_refused_in_one_line(name, beams, message):
    with pytest.raises(InputError, match=message) as refusal:
        sampler_of(name, **beams)
    assert "\n" not in str(refusal.value)
