// Reads numbers from standard input, removes normal noise, and prints each percentile with the
// density there.
//
//   fit_column [NOISE_SD] < numbers.txt
#include <cstdio>
#include <exception>
#include <iostream>
#include <iterator>
#include <lepski/lepski.hpp>
#include <string>
#include <vector>

int main(int argc, char** argv) try {
  const std::vector<double> values(std::istream_iterator<double>(std::cin), {});
  const lepski::Noise noise =
      argc > 1 ? lepski::Noise::normal({std::stod(argv[1])}) : lepski::Noise{};

  const lepski::Density density = lepski::fit(lepski::Rows(values), noise);

  std::vector<double> shares;
  for (int percent = 1; percent < 100; ++percent) shares.push_back(percent / 100.0);
  const std::vector<double> points = density.ppf(shares);
  const std::vector<double> heights = density.pdf(points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::printf("%.17g %.17g\n", points[i], heights[i]);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
