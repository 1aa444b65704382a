"""Descriptions of noise, and how each is laid out for the data."""
