"""Density estimation and deconvolution by Lepski's pairwise comparisons."""
