"""Run notebooks and export them. The modules named after a subject hold the notebooks' sentences."""
