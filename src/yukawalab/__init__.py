"""How well a collider can measure the Higgs boson's couplings to fermions."""
