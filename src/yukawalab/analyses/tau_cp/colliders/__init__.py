"""Where the Higgs bosons are made."""
