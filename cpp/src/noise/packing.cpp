// A noise as a flat array of numbers. Saved fits hold this layout, so it may only be extended.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/messages.hpp"
#include "lepski/noise.hpp"
#include "noise/table.hpp"

namespace lepski {
namespace {

constexpr std::size_t most_nodes = 1U << 20U;

void require(bool condition) {
  if (!condition) refuse("the stored noise law is damaged");
}

class Reader {
 public:
  explicit Reader(std::span<const double> numbers) : rest_(numbers) {}

  std::span<const double> take(std::size_t count) {
    require(count <= rest_.size());
    const auto taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  double number() { return take(1)[0]; }
  std::size_t count(std::size_t most) {
    const double value = number();
    require(value >= 0.0 && value <= static_cast<double>(most) && value == std::floor(value));
    return static_cast<std::size_t>(value);
  }
  std::vector<double> list() {
    const auto values = take(count(left()));
    return {values.begin(), values.end()};
  }
  [[nodiscard]] std::size_t left() const { return rest_.size(); }

 private:
  std::span<const double> rest_;
};

void append_list(std::vector<double>& numbers, std::span<const double> values) {
  numbers.push_back(static_cast<double>(values.size()));
  numbers.insert(numbers.end(), values.begin(), values.end());
}

void append_table(std::vector<double>& numbers, const TransformTable& table) {
  numbers.insert(numbers.end(), {static_cast<double>(table.rank), static_cast<double>(table.half),
                                 table.knee, table.step, table.has_moments ? 1.0 : 0.0});
  for (std::size_t i = 0; i < table.values.size() / 2; ++i) {
    numbers.insert(numbers.end(), {table.values[i].real(), table.values[i].imag()});
  }
}

TransformTable read_table(Reader& reader) {
  TransformTable table{
      reader.count(max_table_rank), reader.count(most_nodes), reader.number(), reader.number(), {},
      reader.count(1) == 1};
  require(table.rank > 0 && table.half > 1 && table.knee > 1e-100 && table.step > 1e-100);
  const auto parts = reader.take(node_count(table) - 1);
  std::vector<std::complex<double>> leading(parts.size() / 2);
  for (std::size_t i = 0; i < leading.size(); ++i) leading[i] = {parts[2 * i], parts[2 * i + 1]};
  fill_table(table, std::move(leading));
  return table;
}

NoiseTerm read_term(Reader& reader, std::size_t dimension) {
  NoiseTerm term{static_cast<Law>(reader.count(static_cast<std::size_t>(Law::table))),
                 reader.list(),
                 reader.number(),
                 {},
                 reader.number(),
                 reader.number()};
  require(dimension > 0 && term.shape > 0.0 && term.draws >= 0.0 && term.power > 0.0);
  std::size_t rank = term.law == Law::normal ? term.loadings.size() / dimension : 1;
  if (term.law == Law::table) {
    term.table = std::make_shared<TransformTable>(read_table(reader));
    rank = term.table->rank;
  }
  require(term.loadings.size() == rank * dimension);
  return term;
}

}  // namespace

std::vector<double> Noise::packed() const {
  std::vector<double> numbers{alpha};
  append_list(numbers, offset);
  numbers.push_back(static_cast<double>(terms.size()));
  for (const NoiseTerm& term : terms) {
    numbers.push_back(static_cast<double>(term.law));
    append_list(numbers, term.loadings);
    numbers.insert(numbers.end(), {term.shape, term.draws, term.power});
    if (term.law == Law::table) append_table(numbers, *term.table);
  }
  if (by_level) {
    numbers.insert(numbers.end(),
                   {by_level->readings, by_level->chance_offset, by_level->chance_power,
                    by_level->variance_offset, by_level->variance_power});
  }
  return numbers;
}

Noise Noise::unpacked(std::span<const double> numbers) {
  require(std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }));
  Reader reader(numbers);
  Noise noise{reader.number(), reader.list(), {}};
  require(noise.alpha >= 0.0 && noise.alpha <= 1.0);
  for (std::size_t left = reader.count(reader.left()); left > 0; --left) {
    noise.terms.push_back(read_term(reader, noise.offset.size()));
  }
  if (reader.left() > 0) {
    const auto own = reader.take(5);
    require(noise.offset.size() == 1 && own[0] >= 1.0 && own[0] < 1e9);
    noise.by_level = {own[0], own[1], own[2], own[3], own[4]};
  }
  require(reader.left() == 0);
  return noise;
}

}  // namespace lepski
