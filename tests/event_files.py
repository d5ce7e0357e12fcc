"""Writers of small event files in other programs' formats. An event is a list of `Row`s."""

import gzip
import math
from typing import NamedTuple

import awkward as ak
import numpy as np
import pyhepmc
import uproot

from yukawalab.events.species import charges

IMPACT_ERROR = 0.01  # mm


class Row(NamedTuple):
    pdg: int
    status: int
    mother: int | tuple  # the index in the event, −1 for none, or several
    momentum: np.ndarray  # E, px, py, pz
    colours: tuple = (0, 0)
    spin: float = 9
    d0: float = 0.0  # mm: its measured track passes the beam at d0 (sin φ, −cos φ)

    @property
    def mothers(self):
        return self.mother if isinstance(self.mother, tuple) else (self.mother,)

    @property
    def mass(self):
        return math.sqrt(max(self.momentum[0] ** 2 - sum(x**2 for x in self.momentum[1:]), 0))


def on_shell(momentum, mass=0.0):
    return np.array([math.hypot(mass, *momentum), *momentum])


def boosted(momentum, frame):
    """From the rest frame of the four-momentum `frame`."""
    mass = Row(0, 0, 0, frame).mass
    energy = (frame[0] * momentum[0] + frame[1:] @ momentum[1:]) / mass
    return np.array([energy, *(momentum[1:] + frame[1:] * (momentum[0] + energy) / (frame[0] + mass))])


def two_bodies(total, rng, masses=(0.0, 0.0)):
    """A decay well away from the beams."""
    mass, cosine, angle = Row(0, 0, 0, total).mass, rng.uniform(-0.7, 0.7), rng.uniform(0, 2 * math.pi)
    size = math.sqrt((mass**2 - sum(masses) ** 2) * (mass**2 - (masses[0] - masses[1]) ** 2)) / (2 * mass)
    sine = math.sqrt(1 - cosine**2)
    momentum = size * np.array([sine * math.cos(angle), sine * math.sin(angle), cosine])
    return boosted(on_shell(momentum, masses[0]), total), boosted(on_shell(-momentum, masses[1]), total)


def with_crossing_angle(rows, half_angle=0.015):
    return [row._replace(momentum=boosted(row.momentum, on_shell((math.tan(half_angle), 0, 0), 1))) for row in rows]


def quark_pair(rng, electron=(0, 0, 125), positron=(0, 0, -125), flavour=1):
    """A hard process, from the incoming three-momenta."""
    incoming = on_shell(electron), on_shell(positron)
    quark, antiquark = two_bodies(sum(incoming), rng, (4.8, 4.8) if flavour == 5 else (0, 0))
    return [
        Row(11, -1, -1, incoming[0]),
        Row(-11, -1, -1, incoming[1]),
        Row(flavour, 1, (0, 1), quark, (501, 0)),
        Row(-flavour, 1, (0, 1), antiquark, (0, 501)),
    ]


def pions_and_neutrinos(rng, energy=250.0):
    """A generator's record: the beams, two neutrinos, and four pions of 125 GeV in all."""
    higgs, z = two_bodies(np.array([energy, 0, 0, 0]), rng, (125, 91.2))
    pions = [pion for half in two_bodies(higgs, rng, (20, 20)) for pion in two_bodies(half, rng, (0.13957, 0.13957))]
    final = zip((14, -14, 211, -211, 211, -211), (*two_bodies(z, rng), *pions), strict=True)
    beams = [Row(11 * sign, 4, -1, on_shell((0, 0, sign * energy / 2))) for sign in (1, -1)]
    return beams + [Row(pdg, 1, (0, 1), momentum) for pdg, momentum in final]


def write_lhe(path, events, weights=None, beams="11 -11 125 125", process="0.05 0.001", attributes=None, header=""):
    """`process` is the cross section and its error, in pb. `attributes` are those of each <event> tag."""
    lines = ['<LesHouchesEvents version="3.0">', "<header>", header, "</header>"]
    lines += ["<init>", f"{beams} 0 0 0 0 -4 1", f"{process} 1.0 1", "</init>"]
    for number, rows in enumerate(events):
        lines.append(f"<event {attributes[number]}>" if attributes else "<event>")
        lines.append(f"{len(rows)} 1 {1.0 if weights is None else weights[number]} 250.0 0.0078 0.118")
        for row in (Row(*row) for row in rows):
            codes = (row.pdg, row.status, row.mothers[0] + 1, row.mothers[-1] + 1, *row.colours)
            numbers = (*row.momentum[1:], row.momentum[0], row.mass, 0, row.spin)
            lines.append(" ".join([*map(str, codes), *(f"{number:.12e}" for number in numbers)]))
        lines.append("</event>")
    text = "\n".join([*lines, "</LesHouchesEvents>\n"]).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def write_hepmc(path, events, weights=None, picobarns=None, version="hepmc3", in_mev=False):
    """`weights` are every event's, by name. Particles with the same mothers share a vertex."""
    units = (pyhepmc.Units.MEV, pyhepmc.Units.CM) if in_mev else (pyhepmc.Units.GEV, pyhepmc.Units.MM)
    run, weights = pyhepmc.GenRunInfo(), weights or {"Default": 1.0}
    run.weight_names = list(weights)
    with pyhepmc.open(path, "w", format=version) as file:
        for rows in ([Row(*row) for row in rows] for rows in events):
            event, vertices = pyhepmc.GenEvent(*units), {}
            event.run_info, event.weights = run, list(weights.values())
            scale = 1000 if in_mev else 1
            particles = [pyhepmc.GenParticle(scale * np.roll(row.momentum, -1), row.pdg, row.status) for row in rows]
            for particle, row in zip(particles, rows, strict=True):
                if row.mother == -1:
                    continue
                if row.mothers not in vertices:
                    vertices[row.mothers] = pyhepmc.GenVertex()
                    for mother in row.mothers:
                        vertices[row.mothers].add_particle_in(particles[mother])
                vertices[row.mothers].add_particle_out(particle)
            for vertex in vertices.values():
                event.add_vertex(vertex)
            if picobarns:
                cross_section = pyhepmc.GenCrossSection()
                event.cross_section = cross_section
                cross_section.set_cross_section(picobarns, 0.01 * picobarns)
            file.write(event)
    return path


def write_tuple(path, events):
    """Of the stable particles, of which each tau's start with its neutrino. The τ− comes first."""
    lines = ["the generator's log"]
    for rows in events:
        stable = sorted(
            (row for row in (Row(*row) for row in rows) if row.status == 1),
            key=lambda row: (-rows[row.mother][0], abs(row.pdg) != 16),
        )
        lines += ["TUPLE 1.0", *(" ".join(map(str, [*np.roll(row.momentum, -1), row.pdg])) for row in stable)]
    path.write_text("\n".join([*lines, f"Analysed in total: {len(events)}\n"]))
    return path


def write_delphes(path, events, picobarns=0.0, particle_flow=True):
    """With particle flow, the detector is perfect."""
    columns = {"Event.Weight": [[1.0]] * len(events), "Event.CrossSection": [[picobarns]] * len(events)}
    record = {"PID": lambda row: row.pdg, "Status": lambda row: row.status, "M1": lambda row: row.mothers[0]}
    record |= _components(("E", "Px", "Py", "Pz")) | dict.fromkeys("TXYZ", lambda row: 0.0)
    columns |= _branches("Particle", events, record)
    if particle_flow:
        fields = dict.fromkeys(("PT", "ET"), lambda row: math.hypot(*row.momentum[1:3])) | {
            "Eta": lambda row: math.asinh(row.momentum[3] / math.hypot(*row.momentum[1:3])),
            "Phi": _phi,
            "PID": lambda row: row.pdg,
            "Charge": _charge,
            "Mass": lambda row: row.mass,
            "D0": lambda row: abs(row.d0),
            "Xd": lambda row: row.d0 * math.sin(_phi(row)),
            "Yd": lambda row: -row.d0 * math.cos(_phi(row)),
            "DZ": lambda row: 0.0,
            "ErrorD0": lambda row: IMPACT_ERROR,
        }
        for branch, belongs in {
            "EFlowTrack": _charge,
            "EFlowPhoton": lambda row: row.pdg == 22,
            "EFlowNeutralHadron": lambda row: row.pdg != 22 and not _charge(row),
        }.items():
            columns |= _branches(branch, [list(filter(belongs, _visible(rows))) for rows in events], fields)
    return _write_tree(path, "Delphes", columns)


class Edm4hepLayout(NamedTuple):
    """The branch names that changed with version 0.99."""

    species: str
    parents: str
    tracks: str
    track_states: str
    covariance: str


OLD_EDM4HEP = Edm4hepLayout("type", "{}#0.index", "{}#1.index", "EFlowTrack_1", "covMatrix")
NEW_EDM4HEP = Edm4hepLayout(
    "PDG", "_{}_parents.index", "_{}_tracks.index", "_EFlowTrack_trackStates", "covMatrix.values"
)


def write_edm4hep(path, events, reconstructed=True, track_energies=True, covariance=21, layout=OLD_EDM4HEP):
    """The detector is perfect. Each visible particle has a track, whose d0 has the error IMPACT_ERROR."""
    name = "Particle" if reconstructed else "MCParticles"
    momentum = _components(("energy", "momentum.x", "momentum.y", "momentum.z")) | {"mass": lambda row: row.mass}
    record = momentum | {"PDG": lambda row: row.pdg, "generatorStatus": lambda row: row.status}
    record |= dict.fromkeys(("time", "vertex.x", "vertex.y", "vertex.z"), lambda row: 0.0)
    columns = _branches(name, events, record)
    columns |= _links(name, "parents", layout.parents, [[row.mothers[0] for row in rows] for rows in events])
    if not reconstructed:
        return _write_tree(path, "events", columns)

    visible = list(map(_visible, events))
    fields = momentum | {"charge": _charge, layout.species: lambda row: row.pdg}
    if not track_energies:
        fields["energy"] = lambda row: 0.0 if _charge(row) else row.momentum[0]
    columns |= _branches("ReconstructedParticles", visible, fields)
    # The tracks are listed in the opposite order, so that a reader has to follow the links.
    indices = [list(range(len(rows))) for rows in visible]
    columns |= _links("ReconstructedParticles", "tracks", layout.tracks, [each[::-1] for each in indices])
    columns |= {"EFlowTrack.type": indices, "EFlowTrack.trackStates_begin": indices}
    impact = {"D0": lambda row: -row.d0, "Z0": lambda row: 0.0}  # EDM4hep's sign is the opposite of ours
    columns |= _branches(layout.track_states, [rows[::-1] for rows in visible], impact)
    variances = [([IMPACT_ERROR**2] + [0.0] * (covariance - 1)) * len(rows) for rows in visible]
    columns[f"{layout.track_states}.{layout.covariance}[{covariance}]"] = variances  # uproot reads the shape there
    return _write_tree(path, "events", columns)


def _charge(row):
    return int(charges(np.array([row.pdg]))[0])


def _phi(row):
    return math.atan2(row.momentum[2], row.momentum[1])


def _visible(rows):
    return [row for row in rows if row.status == 1 and abs(row.pdg) not in (12, 14, 16)]


def _components(names):
    return {name: lambda row, index=index: float(row.momentum[index]) for index, name in enumerate(names)}


def _branches(collection, events, fields):
    return {f"{collection}.{name}": [list(map(value, rows)) for rows in events] for name, value in fields.items()}


def _links(collection, relation, index_branch, targets):
    """Each object has one target, or none if that is −1."""
    ends = [[index if target < 0 else index + 1 for index, target in enumerate(own)] for own in targets]
    return {
        f"{collection}.{relation}_begin": [list(range(len(own))) for own in targets],
        f"{collection}.{relation}_end": ends,
        index_branch.format(collection): targets,
    }


def _write_tree(path, name, columns):
    arrays = {branch: ak.Array(values) for branch, values in columns.items()}
    arrays = {
        branch: array if ak.count(array) else ak.enforce_type(array, "var * float64")
        for branch, array in arrays.items()
    }
    with uproot.recreate(path) as file:
        types = {branch: array.type.content for branch, array in arrays.items()}
        file.mktree(name, types, counter_name=lambda branch: "n" + branch.partition("[")[0]).extend(arrays)
    return path
