# Parses the commonest standard headers once, which nearly halves a cross build by g++.
cmake_language(DEFER CALL target_precompile_headers lepski PRIVATE
  <algorithm> <array> <cmath> <complex> <functional> <memory> <numeric> <optional> <span> <sstream>
  <string> <variant> <vector>)
