# shellcheck shell=bash disable=SC2154
# The stages of .ci/run for other platforms. Each installs what it needs, and keeps its tools and its
# build in build-platforms, so that a second run compiles only what changed.

platform_stages=(clang arm windows musl macos manylinux workflow)
kept=$checkout/build-platforms
tools=$kept/tools/bin
precompile=-DCMAKE_PROJECT_INCLUDE=$checkout/.ci/precompile.cmake

pip_tools() {
  [[ -d $tools ]] || python3 -m venv "$kept/tools"
  "$tools/pip" install -q "$@"
}

# build NAME [CMAKE OPTION...] builds the library and the C++ tests, with warnings as errors.
build() {
  apt_install ccache doctest-dev
  pip_tools cmake ninja
  pip_tools --no-deps 'pythran>=0.19,<0.20'
  # A cross compiler must see none of the host's other headers.
  mkdir -p "$kept/include"
  ln -sfn /usr/include/doctest "$kept/include/doctest"
  local -x CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  PATH=$tools:$PATH CXXFLAGS="-Werror -isystem $kept/include ${flags:-}" \
    cmake -S . -B "$kept/$1" -DLEPSKI_TESTS=ON -DPython_EXECUTABLE="$tools/python" \
    --log-level=WARNING "${@:2}"
  "$tools/cmake" --build "$kept/$1" -- --quiet -k 0
}

# zig_build NAME TARGET [CMAKE OPTION...] does so by Zig's clang, which brings libc++ and the
# target's C library, but no OpenMP.
zig_build() {
  pip_tools ziglang==0.17.1
  printf '#!/bin/sh\nexec "$(dirname "$0")/python-zig" c++ -target %s -g0 "$@"\n' "$2" \
    >"$tools/$1-c++"
  chmod +x "$tools/$1-c++"
  CCACHE_COMPILERCHECK=string:zig-0.17.1-$2 CXX=$tools/$1-c++ \
    build "$1" -DCMAKE_DISABLE_FIND_PACKAGE_OpenMP=ON -DCMAKE_LINK_DEPENDS_USE_LINKER=OFF "${@:3}"
}

clang() {
  apt_install clang-19 libc++-19-dev libc++abi-19-dev libomp-19-dev
  CXX=clang++-19 flags=-stdlib=libc++ build clang "$precompile" -DCMAKE_REQUIRE_FIND_PACKAGE_OpenMP=ON
  nm "$kept/clang/lepski_tests" | grep x86-64-v4 >/dev/null # The SIMD dispatch is there.
  "$kept/clang/lepski_tests"
}

arm() {
  apt_install g++-aarch64-linux-gnu qemu-user
  # -Wpsabi only notes that g++ 10 changed how some arguments are passed.
  CXX=aarch64-linux-gnu-g++ flags=-Wno-psabi build arm -DCMAKE_SYSTEM_NAME=Linux "$precompile"
  qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu "$kept/arm/lepski_tests"
}

windows() {
  apt_install g++-mingw-w64-x86-64-posix wine wine64
  local compiler=x86_64-w64-mingw32-g++-posix libraries
  CXX=$compiler build windows -DCMAKE_SYSTEM_NAME=Windows "$precompile"
  libraries=$(dirname "$($compiler -print-libgcc-file-name)")
  # A prefix links to the root folder. In the checkout, the sdist's builder would follow that link.
  local -x WINEPREFIX=$work/wine WINEDEBUG=-all
  WINEPATH="$libraries;/usr/x86_64-w64-mingw32/lib" wine "$kept/windows/lepski_tests.exe"
  wineserver --wait
}

# Linked dynamically, so that musl's loader must resolve every symbol, as it must for the module.
# This is also the build without OpenMP.
musl() {
  apt_install musl
  LDFLAGS="-dynamic -pie" \
    zig_build musl x86_64-linux-musl "$precompile" -DCMAKE_POSITION_INDEPENDENT_CODE=ON
  readelf -l "$kept/musl/lepski_tests" | grep ld-musl >/dev/null
  "$kept/musl/lepski_tests"
}

# It cannot be run here, so it is not optimised, and has no tests. Without precompiled headers, it
# also finds an #include that only another standard library supplies.
macos() {
  zig_build macos aarch64-macos -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_BUILD_TYPE=None \
    -DLEPSKI_TESTS=OFF -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY \
    -DCMAKE_INSTALL_NAME_TOOL=false
}

# Repaired wheels run the quickstart with no program at all on the path. Needs micromamba.
manylinux() {
  apt_install ccache
  pip_tools auditwheel patchelf
  local version
  for version in 3.11 3.13; do
    local home=$kept/python$version out=$work/$version
    [[ -d $home ]] || micromamba create -qy -p "$home" -c conda-forge "python=$version" pip
    "$home/bin/python" -m pip wheel -q --no-deps -w "$out/built" .
    PATH=$tools:$PATH auditwheel repair -w "$out" "$out"/built/*.whl
    "$home/bin/python" -m venv "$out/user"
    "$out/user/bin/pip" install -q --only-binary :all: "$(echo "$out"/*.whl)[examples]"
    env -i -C "$out" PATH= HOME="$out" user/bin/python "$checkout/examples/quickstart.py"
    test -s "$out/quickstart.png"
  done
}

# The workflow that builds wheels, and cibuildwheel's reading of pyproject.toml. Needs micromamba.
workflow() {
  [[ -d $kept/actionlint ]] || micromamba create -qy -p "$kept/actionlint" -c conda-forge actionlint
  "$kept/actionlint/bin/actionlint" .github/workflows/*.yml
  pip_tools cibuildwheel
  local system
  for system in linux macos windows; do
    "$tools/cibuildwheel" --platform "$system" --print-build-identifiers
  done
}
