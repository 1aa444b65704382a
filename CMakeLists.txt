cmake_minimum_required(VERSION 3.20...4.1)

# The version is written once, in pyproject.toml.
file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(lepski VERSION ${version} LANGUAGES CXX)

set(LEPSKI_FFT pocketfft CACHE STRING "FFT back end: pocketfft or fftw")
option(LEPSKI_PYTHON "Build the Python module; pip turns this on" OFF)
option(LEPSKI_TESTS "Build the C++ tests (needs doctest)" OFF)
option(LEPSKI_BENCHMARKS "Build the C++ benchmarks (needs Google Benchmark)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# -O2 halves the compile time of -O3, and the hot loops ask for vectors themselves.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(lepski STATIC ${core_sources})
add_library(lepski::lepski ALIAS lepski)
set_target_properties(lepski PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_features(lepski PUBLIC cxx_std_20)
target_include_directories(lepski PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                           PRIVATE cpp/src)
target_link_libraries(lepski PRIVATE OpenMP::OpenMP_CXX)
# Loops with sqrt or comparisons vectorise only if they need not set errno or trap.
target_compile_options(lepski PRIVATE -Wall -Wextra -fno-math-errno -fno-trapping-math
  $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=dynamic -fcx-limited-range>)
include(cmake/FindFFT.cmake)
include(cmake/Install.cmake)

if(LEPSKI_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_include_directories(_core PRIVATE cpp/src)
  target_compile_options(_core PRIVATE -O1)
  target_precompile_headers(_core PRIVATE cpp/bindings/common.hpp)
  target_link_libraries(_core PRIVATE lepski)
  install(TARGETS _core DESTINATION lepski COMPONENT python EXCLUDE_FROM_ALL)
endif()

if(LEPSKI_TESTS)
  enable_testing()
  file(GLOB test_sources CONFIGURE_DEPENDS cpp/tests/*.cpp)
  add_executable(lepski_tests ${test_sources})
  target_include_directories(lepski_tests PRIVATE cpp/src)
  target_compile_options(lepski_tests PRIVATE -O1)
  target_link_libraries(lepski_tests PRIVATE lepski)
  add_test(NAME core COMMAND lepski_tests)
endif()

if(LEPSKI_BENCHMARKS)
  find_package(benchmark REQUIRED)
  file(GLOB benchmark_sources CONFIGURE_DEPENDS cpp/benchmarks/*.cpp)
  add_executable(lepski_benchmarks ${benchmark_sources})
  target_include_directories(lepski_benchmarks PRIVATE cpp/src)
  # The baselines here must be compiled as well as the code that they are compared with.
  target_compile_options(lepski_benchmarks PRIVATE $<TARGET_PROPERTY:lepski,COMPILE_OPTIONS>)
  target_link_libraries(lepski_benchmarks PRIVATE lepski OpenMP::OpenMP_CXX benchmark::benchmark_main)
endif()
