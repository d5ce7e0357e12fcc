"""A stand-in for an analyst's ntuple: selected a1-ρ events in MeV, with its own names and TauSpinner's weights."""

import pyarrow.parquet as pq
import uproot

import yukawalab

sizes = {"sizes.test_events": 200_000, "sizes.training_events": 1000, "sizes.validation_events": 1000}
sizes["sizes.higgs_momenta"] = 20_000
source = yukawalab.run("tau-cp", "runs/source", seed=7, until="simulate", overrides={"channels": ["a1-rho"], **sizes})
table = pq.read_table(source.directory / "events/a1-rho/smeared/test-0.parquet")
events = {name: table[name].to_numpy() for name in table.column_names}

ntuple = {name: 1000 * values for name, values in events.items() if name.endswith(("_px", "_py", "_pz"))}
ntuple |= {name: values for name, values in events.items() if "_ip_" in name}
ntuple |= {"q_lead": events["tau1_charge"], "MET_x": 1000 * events["met_x"], "MET_y": 1000 * events["met_y"]}
ntuple["wt_cp_sm"] = events["c0"] + events["c_cos"]
ntuple["wt_cp_ps"] = events["c0"] - events["c_cos"]
ntuple["wt_cp_mm"] = events["c0"] - events["c_sin"]  # TauSpinner's θ = 45° is φ = −45°
with uproot.recreate("runs/ntuple.root") as file:
    file["taus"] = ntuple
