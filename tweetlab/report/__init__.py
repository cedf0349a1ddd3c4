"""Plots, notebook output and reports."""
