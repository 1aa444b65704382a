#include "inference/posterior/parted_rows.hpp"

#include <algorithm>
#include <utility>

#include "base/random.hpp"

namespace lepski::inline inference {
namespace {

class PartedRows : public RowLaws {
 public:
  PartedRows(std::vector<RowPart> parts, std::size_t dimension)
      : parts_(std::move(parts)), dimension_(dimension) {
    for (const RowPart& part : parts_) size_ += part.rows.size();
  }

  [[nodiscard]] RowMoments moments() const override {
    RowMoments all;
    for (const RowPart& part : parts_) {
      const RowMoments own = part.laws->moments();
      scatter(part, own.means, dimension_, all.means);
      scatter(part, own.covariances, dimension_ * dimension_, all.covariances);
      scatter(part, own.log_evidence, 1, all.log_evidence);
      scatter(part, own.effective_draws, 1, all.effective_draws);
    }
    return all;
  }

  [[nodiscard]] std::vector<double> cdf(std::span<const double> arguments) const override {
    return answer(arguments, &RowLaws::cdf);
  }

  [[nodiscard]] std::vector<double> quantiles(std::span<const double> arguments) const override {
    return answer(arguments, &RowLaws::quantiles);
  }

  [[nodiscard]] RowQuadrature quadrature(std::size_t row) const override {
    for (const auto& [rows, laws] : parts_) {
      const auto place = std::ranges::lower_bound(rows, row);
      if (place != rows.end() && *place == row)
        return laws->quadrature(static_cast<std::size_t>(place - rows.begin()));
    }
    return {};
  }

  [[nodiscard]] std::vector<double> draws(std::size_t count, std::uint64_t seed) const override {
    std::vector<double> results;
    for (const RowPart& part : parts_) {
      scatter(part, part.laws->draws(count, Random::hash(seed) + part.rows.front()), dimension_,
              results);
    }
    return results;
  }

 private:
  /// The place in tables of all rows of entry k in tables of the part, with `width` to a row.
  [[nodiscard]] std::size_t place(const RowPart& part, std::size_t k, std::size_t width) const {
    const std::size_t line = k / width, count = part.rows.size();
    return (line / count * size_ + part.rows[line % count]) * width + k % width;
  }

  void scatter(const RowPart& part, std::span<const double> own, std::size_t width,
               std::vector<double>& all) const {
    all.resize(own.size() / part.rows.size() * size_);
    for (std::size_t k = 0; k < own.size(); ++k) all[place(part, k, width)] = own[k];
  }

  std::vector<double> answer(std::span<const double> arguments,
                             std::vector<double> (RowLaws::*query)(std::span<const double>)
                                 const) const {
    std::vector<double> results;
    for (const RowPart& part : parts_) {
      std::vector<double> own(arguments.size() / size_ * part.rows.size());
      for (std::size_t k = 0; k < own.size(); ++k) own[k] = arguments[place(part, k, dimension_)];
      scatter(part, (*part.laws.*query)(own), dimension_, results);
    }
    return results;
  }

  std::vector<RowPart> parts_;
  std::size_t dimension_, size_ = 0;
};

}  // namespace

std::unique_ptr<RowLaws> parted_rows(std::vector<RowPart> parts, std::size_t dimension) {
  if (parts.size() == 1) return std::move(parts.front().laws);
  return std::make_unique<PartedRows>(std::move(parts), dimension);
}

}  // namespace lepski::inline inference
