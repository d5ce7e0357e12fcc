"""The recursion over currents (Berends and Giele), which writes the helicity amplitudes of any set of diagrams."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product

from yukawalab.generation.hard.amplitudes import feynman_rules as rules
from yukawalab.generation.hard.amplitudes.algebra import ONE, Algebra, Known, Term
from yukawalab.generation.hard.amplitudes.feynman_rules import MINUS, PLUS, Field
from yukawalab.generation.hard.amplitudes.interpreter import CONSTANTS, INPUTS_PER_LEG, MOMENTUM, leg_input
from yukawalab.generation.hard.diagrams import BEAMS, Branch, Diagrams, Junction, members
from yukawalab.generation.hard.model import ELECTRON, HIGGS, PHOTON, WIDTHS, is_fermion, is_quark

Flow = frozenset[int]  # of colour: the two legs of each finished quark line


class Currents:
    """Helicities are given as the set of legs that are right-handed.

    With `follow_leptons`, a flow lists every fermion line, and not only those that carry colour.
    """

    def __init__(self, diagrams: Diagrams, masses: Mapping[int, float], follow_leptons: bool = False) -> None:
        self.diagrams = diagrams
        self.masses = masses
        self.algebra = Algebra(CONSTANTS + INPUTS_PER_LEG * len(diagrams.particles))
        self.fermions = sum(1 << leg for leg, particle in enumerate(diagrams.particles) if is_fermion(particle))
        quarks = sum(1 << leg for leg, particle in enumerate(diagrams.particles) if is_quark(particle))
        self.followed = self.fermions if follow_leptons else quarks
        self.massive = sum(1 << leg for leg, particle in enumerate(diagrams.particles) if abs(particle) in masses)
        self._fields: dict[tuple[Branch, int], dict[Flow, Field]] = {}
        self._remainders: dict[tuple[Branch, int], dict[Flow, Field]] = {}
        self._momenta: dict[int, Field] = {}

    def amplitudes(self, right_handed: int) -> dict[Flow, Known]:
        """Those that do not vanish, by colour flow."""
        terms: dict[Flow, list[Term]] = defaultdict(list)
        for _, flow, piece in self.pieces(right_handed):
            terms[flow] += piece
        return {flow: amplitude for flow in terms if (amplitude := self.algebra.sum(terms[flow]))}

    def pieces(self, right_handed: int) -> Iterator[tuple[Flow, Flow, list[Term]]]:
        """The terms of the amplitudes, after the lines that end within either side of the centre, and all lines."""
        for branch, junctions in self.diagrams.centres.items():
            others = self.diagrams.all_legs ^ branch.legs
            key = branch, right_handed & others
            if key not in self._remainders:
                self._remainders[key] = self._source(junctions, right_handed)
            # The barred spinor stands first.
            sign = self._sign(others, branch.legs) if branch.particle > 0 else self._sign(branch.legs, others)
            fields, sources = self._field(branch, right_handed), self._remainders[key]
            for (flow, field), (other_flow, source) in product(fields.items(), sources.items()):
                joined = self._joined(flow | other_flow, self.diagrams.all_legs)
                yield flow | other_flow, joined, [(sign, a, b) for a, b in zip(field, source, strict=False)]

    def external(self, leg: int, helicity: int) -> Field:
        particle = self.diagrams.particles[leg]
        if particle == HIGGS:
            return [ONE]
        is_antifermion = particle < 0 if leg < 2 else particle > 0
        return rules.spinor(leg, helicity, is_antifermion, particle < 0, abs(particle) in self.masses)

    def momentum(self, legs: int) -> Field:
        """What flows in through some legs."""
        if legs not in self._momenta:
            others = self.diagrams.all_legs ^ legs
            # A line between the beams takes each light-cone component from the side where it is small.
            from_others = {0b01: PLUS, 0b10: MINUS}.get(legs & BEAMS)
            components = []
            for component in range(4):
                side, sign = (others, -1.0) if component == from_others else (legs, 1.0)
                terms: list[Term] = [
                    (sign if leg < 2 else -sign, leg_input(leg, MOMENTUM + component), ONE)
                    for leg in members(side)
                    if leg >= 2 or component in (PLUS, MINUS)
                ]
                components.append(self.algebra.sum(terms))
            self._momenta[legs] = components
        return self._momenta[legs]

    def _field(self, branch: Branch, right_handed: int) -> dict[Flow, Field]:
        key = branch, right_handed & branch.legs
        if key not in self._fields:
            if branch.legs.bit_count() == 1:
                helicity = 1 if right_handed & branch.legs else -1
                self._fields[key] = {frozenset(): self.external(branch.legs.bit_length() - 1, helicity)}
            else:
                sources = self._source(self.diagrams.junctions(branch), right_handed)
                self._fields[key] = {flow: self._propagate(branch, source) for flow, source in sources.items()}
        return self._fields[key]

    def _source(self, junctions: list[Junction], right_handed: int) -> dict[Flow, Field]:
        terms: dict[Flow, list[list[Term]]] = defaultdict(lambda: [[], [], [], []])
        for vertex, open_place, first, second in junctions:
            sign = self._sign(first.legs, second.legs)
            momenta = self.momentum(first.legs), self.momentum(second.legs)
            pairs = product(self._field(first, right_handed).items(), self._field(second, right_handed).items())
            for (first_flow, first_field), (second_flow, second_field) in pairs:
                components = terms[self._joined(first_flow | second_flow, first.legs | second.legs)]
                found = rules.source_terms(self.algebra, vertex, open_place, (first_field, second_field), momenta)
                for component, (coefficient, a, b) in found:
                    components[component].append((sign * coefficient, a, b))
        sources = {flow: [self.algebra.sum(component) for component in terms[flow]] for flow in terms}
        return {flow: source for flow, source in sources.items() if any(source)}

    def _propagate(self, branch: Branch, source: Field) -> Field:
        momentum = self.momentum(branch.legs)
        mass, width = self.masses.get(abs(branch.particle), 0.0), WIDTHS.get(abs(branch.particle), 0.0)
        if is_fermion(branch.particle):
            return rules.propagate_fermion(self.algebra, source, momentum, mass, width, branch.particle < 0)
        is_conserved = (
            branch.legs.bit_count() == 2 and not branch.legs & ~self.fermions and not branch.legs & self.massive
        )
        field = rules.propagate_vector(self.algebra, source, momentum, mass, width, is_conserved)
        beam = branch.legs & BEAMS
        is_radiated = beam in (0b01, 0b10) and len(self.diagrams.particles) > 4  # Bhabha's photon has q⁺ → 0
        if branch.particle == PHOTON and ELECTRON in self.masses and is_radiated:
            # An almost real photon's current is nearly all along q. That part cancels among the diagrams, by up to
            # eight digits for each beam, so it is taken out beforehand.
            return rules.without_component(self.algebra, field, momentum, PLUS if beam == 0b01 else MINUS)
        return field

    def _sign(self, first: int, second: int) -> float:
        """From putting the fermions of two sets of legs into the order of the legs."""
        swaps = sum((first & self.fermions >> leg << leg).bit_count() for leg in members(second & self.fermions))
        return -1.0 if swaps % 2 else 1.0

    def _joined(self, flow: Flow, legs: int) -> Flow:
        """Two loose quarks among the legs are the ends of the line that has just been finished."""
        loose = legs & self.followed & ~sum(flow)
        return flow | {loose} if loose.bit_count() == 2 else flow
