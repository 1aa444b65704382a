# Parses the commonest standard headers once, which shortens a build.
cmake_language(DEFER CALL target_precompile_headers lepski PRIVATE
  <algorithm> <array> <cmath> <complex> <functional> <memory> <numeric> <optional> <span> <sstream>
  <string> <variant> <vector>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp") # For ccache.
endif()
