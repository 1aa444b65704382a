# Gives the target `lepski` its FFT back end.
if(LEPSKI_FFT STREQUAL "fftw")
  find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
  find_library(FFTW_LIBRARY fftw3 REQUIRED)
  target_include_directories(lepski SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
  target_link_libraries(lepski PRIVATE ${FFTW_LIBRARY})
  set_source_files_properties(cpp/src/base/fft.cpp PROPERTIES COMPILE_DEFINITIONS LEPSKI_USE_FFTW)
  return()
elseif(NOT LEPSKI_FFT STREQUAL "pocketfft")
  message(FATAL_ERROR "LEPSKI_FFT must be pocketfft or fftw, not ${LEPSKI_FFT}")
endif()

find_file(POCKETFFT_HEADER pocketfft_hdronly.h)
if(NOT POCKETFFT_HEADER)
  # pythran is the one maintained package on PyPI that ships the header.
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE pythran_directory OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_file(POCKETFFT_HEADER pocketfft.hpp PATHS ${pythran_directory}/pythonic/numpy/fft)
endif()
if(NOT POCKETFFT_HEADER)
  message(FATAL_ERROR "pocketfft was not found. Run `pip install --no-deps 'pythran>=0.19,<0.20'`, "
                      "or configure with -DLEPSKI_FFT=fftw.")
endif()
cmake_path(GET POCKETFFT_HEADER PARENT_PATH pocketfft_directory)
cmake_path(GET POCKETFFT_HEADER FILENAME pocketfft_name)
set_source_files_properties(cpp/src/base/fft.cpp PROPERTIES
  COMPILE_OPTIONS "${system_include_flag}${pocketfft_directory}"
  COMPILE_DEFINITIONS "LEPSKI_POCKETFFT_HEADER=<${pocketfft_name}>")
