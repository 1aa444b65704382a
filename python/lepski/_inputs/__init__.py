"""Reads what users pass, as rows, options and queries, into the forms that the core takes."""
