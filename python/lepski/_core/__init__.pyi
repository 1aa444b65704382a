# Stubs of the compiled module, one file for each topic of cpp/bindings. This folder holds no .py
# file, so at run time the compiled module of the same name is the one imported.
from .density import *
from .extensions import *
from .fit import *
from .noise import *
from .posterior import *
from .rules import *
