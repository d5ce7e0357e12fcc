"""Writes hard ZZ events at 240 GeV as an LHE file, in place of one from MadGraph or Whizard.

python make_lhe.py zz.lhe.gz EVENTS
"""

import gzip
import sys

import pythia8mc

SETTINGS = ("Beams:idA = 11", "Beams:idB = -11", "Beams:eCM = 240", "WeakDoubleBoson:ffbar2gmZgmZ = on")
HARD_ONLY = ("PartonLevel:all = off", "Check:event = off", "Print:quiet = on", "SLHA:verbose = 0")
FIRST = 3  # Pythia's record starts with the whole event and the beams


def event_text(process):
    lines = [f"{process.size() - FIRST} 1 1.0 {process.scale()} -1 -1"]
    for p in map(process.at, range(FIRST, process.size())):
        status = 1 if p.isFinal() else -1 if p.status() == -21 else 2
        mothers = (max(mother - FIRST + 1, 0) for mother in (p.mother1(), p.mother2() or p.mother1()))
        fields = (p.id(), status, *mothers, p.col(), p.acol(), p.px(), p.py(), p.pz(), p.e(), p.m(), 0, 9)
        lines.append(" ".join(map(str, fields)))
    return "<event>\n" + "\n".join(lines) + "\n</event>\n"


def write(path, events, settings=SETTINGS):
    pythia = pythia8mc.Pythia("", False)
    for setting in (*HARD_ONLY, *settings):
        pythia.readString(setting)
    pythia.init()
    texts = [event_text(pythia.process) for _ in range(events) if pythia.next()]
    info = pythia.infoPython()
    beams = f"11 -11 {info.eA()} {info.eB()} 0 0 0 0 3 1"
    process = f"{info.sigmaGen() * 1e9} {info.sigmaErr() * 1e9} 1.0 1"  # pb
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.writelines(['<LesHouchesEvents version="1.0">\n', f"<init>\n{beams}\n{process}\n</init>\n", *texts])
        file.write("</LesHouchesEvents>\n")


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]))
