"""The papers' schemes other than `fit`."""
