#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "base/fft.hpp"
#include "base/random.hpp"
#include "grid/filters.hpp"
#include "grid/interpolation.hpp"

namespace {

using namespace lepski;

const std::vector<Lattice> lattices{{.dimension = 1, .shape = {2, 1, 1}},
                                    {.dimension = 1, .shape = {90, 1, 1}},
                                    {.dimension = 2, .shape = {40, 6, 1}},
                                    {.dimension = 3, .shape = {4, 10, 32}}};

std::vector<double> random_values(const Lattice& lattice) {
  Random random(1);
  std::vector<double> values(lattice.size());
  for (double& value : values) value = random.normal();
  return values;
}

}  // namespace

TEST_CASE("a periodic spline passes through its values, however short the lattice") {
  for (const Lattice& lattice : lattices) {
    const std::vector<double> values = random_values(lattice);
    const auto found = node_values(interpolating_patch(lattice, values, Ends::periodic));
    for (std::size_t i = 0; i < values.size(); ++i) REQUIRE(std::abs(found[i] - values[i]) < 1e-13);
  }
}

TEST_CASE("sums over a half spectrum obey Parseval's identity") {
  for (const Lattice& lattice : lattices) {
    const std::vector<double> values = random_values(lattice);
    const double squares = std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
    CHECK(filtered_energy(lattice, power_of(forward_fft(lattice, values)), {}) ==
          doctest::Approx(squares));
  }
}

TEST_CASE("a fast length is the least even one with no prime factor past 5") {
  const auto is_fast = [](std::size_t length) {
    for (const std::size_t prime : {2U, 3U, 5U}) {
      while (length % prime == 0) length /= prime;
    }
    return length == 1;
  };
  for (std::size_t wanted = 0, least = 2; wanted < 20000; ++wanted) {
    while (least < wanted || !is_fast(least)) least += 2;
    REQUIRE(fast_length(wanted) == least);
  }
}
