# Gives the target `lepski` its threads and each compiler's options. `glue_options` are for the
# bindings and the tests, whose speed does not matter.
set(OpenMP_RUNTIME_MSVC experimental) # The one that takes `omp simd`.
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(lepski PRIVATE OpenMP::OpenMP_CXX)
else()
  message(WARNING "OpenMP was not found, so lepski will run on one thread. For threads, install "
                  "libomp, and name its folder in OpenMP_ROOT.")
endif()

if(MSVC)
  # 4068 is an unknown pragma, and 4849 a clause of `omp simd` that it ignores.
  set(glue_options /utf-8 /bigobj /Zc:preprocessor /wd4068 /wd4849)
  set(system_include_flag /external:I)
  target_compile_options(lepski PRIVATE ${glue_options})
  return()
endif()

set(glue_options -O1)
set(system_include_flag -isystem)
# Loops with sqrt or comparisons vectorise only if they need not set errno or trap.
target_compile_options(lepski PRIVATE -Wall -Wextra -fno-math-errno -fno-trapping-math)
if(NOT OpenMP_CXX_FOUND)
  target_compile_options(lepski PRIVATE -fopenmp-simd)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(lepski PRIVATE -fvect-cost-model=dynamic -fcx-limited-range)
else()
  # clang would report each `omp simd` loop that it leaves scalar, as it does any that seeks a
  # maximum. `&` between conditions is meant: it spares a branch.
  target_compile_options(lepski PRIVATE -Wno-pass-failed -Wno-bitwise-instead-of-logical)
  # With aliases, clang 19 leaves undefined a constructor that only a cloned function calls.
  set(constructors "-Xclang -mno-constructor-aliases")
  # The first two are what g++ does. Not every version and processor has them.
  include(CheckCXXCompilerFlag)
  foreach(option -fcx-limited-range -mprefer-vector-width=512 ${constructors})
    string(MAKE_C_IDENTIFIER "has${option}" known)
    check_cxx_compiler_flag("-Werror ${option}" ${known})
    if(${known})
      target_compile_options(lepski PRIVATE "SHELL:${option}")
    endif()
  endforeach()
endif()
