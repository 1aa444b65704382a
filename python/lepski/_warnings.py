"""The library's one warning class."""


class LepskiWarning(UserWarning):
    """Statistical doubt about a fit. The result's ``flags`` name each one."""
