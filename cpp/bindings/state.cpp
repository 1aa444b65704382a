// A fit as nested dictionaries, lists, numbers, strings and float64 arrays, and back.
#include <array>
#include <optional>
#include <string>
#include <type_traits>

#include "api/members.hpp"
#include "base/messages.hpp"
#include "common.hpp"
#include "lepski/density.hpp"

namespace lepski::bindings {
namespace {

template <typename Type>
concept Record = requires { sizeof(Members<Type>); };
template <typename Type>
concept Optional = requires(Type value) { value.has_value(); };
template <typename Type>
concept Scalar = std::is_arithmetic_v<Type> || std::is_same_v<Type, std::string>;

template <typename Type>
py::object written(const Type& value) {
  if constexpr (Scalar<Type>) {
    return py::cast(value);
  } else if constexpr (std::is_enum_v<Type>) {
    return py::int_(static_cast<int>(value));
  } else if constexpr (std::is_same_v<Type, std::vector<double>>) {
    return to_array(value);
  } else if constexpr (std::is_same_v<Type, Noise>) {
    return to_array(value.packed());
  } else if constexpr (Optional<Type>) {
    return value ? written(*value) : py::none();
  } else if constexpr (Record<Type>) {
    py::dict record;
    Members<Type>::each(
        value, [&](const char* name, const auto& member) { record[name] = written(member); });
    if constexpr (std::is_same_v<Type, Estimate>) {
      if (value.is_proper()) record["raw"] = py::none();
    }
    return record;
  } else {
    py::list entries;
    for (const auto& entry : value) entries.append(written(entry));
    return entries;
  }
}

template <typename Expected>
Expected expect(const py::handle& source, const char* name) {
  if (!py::isinstance<Expected>(source))
    refuse("the fit is damaged: '", name, "' has the wrong type");
  return py::reinterpret_borrow<Expected>(source);
}

template <typename Type>
void read(const py::handle& source, Type& value, const char* name) {
  if constexpr (Scalar<Type>) {
    try {
      value = source.cast<Type>();
    } catch (const py::cast_error&) {
      refuse("the fit is damaged: '", name, "' has the wrong type or range");
    }
  } else if constexpr (std::is_enum_v<Type>) {
    std::underlying_type_t<Type> number{};
    read(source, number, name);
    value = static_cast<Type>(number);
  } else if constexpr (std::is_same_v<Type, std::vector<double>>) {
    const Doubles array(expect<py::array_t<double>>(source, name));
    value.assign(array.data(), array.data() + array.size());
  } else if constexpr (std::is_same_v<Type, Noise>) {
    std::vector<double> numbers;
    read(source, numbers, name);
    value = Noise::unpacked(numbers);
  } else if constexpr (Optional<Type>) {
    if (!source.is_none()) read(source, value.emplace(), name);
  } else if constexpr (Record<Type>) {
    const auto record = expect<py::dict>(source, name);
    std::size_t known = 0;
    Members<Type>::each(value, [&](const char* key, auto& member) {
      if (!record.contains(key)) return;
      ++known;
      if constexpr (std::is_same_v<decltype(member), Surface&>) {
        // A saved estimate shows its kind by whether it has a surface.
        if (record[key].is_none()) return;
        if constexpr (std::is_same_v<Type, Estimate>) value.kind = EstimateKind::surface;
      }
      read(record[key], member, key);
    });
    if (known < record.size())
      refuse("'", name, "' has an unknown entry: a newer lepski saved the fit, or it is damaged");
  } else {
    const auto entries = expect<py::list>(source, name);
    if constexpr (requires { value.emplace_back(); }) {
      for (const py::handle entry : entries) read(entry, value.emplace_back(), name);
    } else {
      if (entries.size() != value.size())
        refuse("the fit is damaged: '", name, "' has the wrong length");
      for (std::size_t i = 0; i < value.size(); ++i) read(entries[i], value[i], name);
    }
  }
}

}  // namespace

void register_state(py::module_& module) {
  module.def("state_of", [](const Density& density) {
    return py::make_tuple(written(density.sample()), written(density.options()),
                          written(density.estimate()), written(density.batches()));
  });
  module.def("local_bandwidths_of", [](const Density& density) {
    return written(
        without_gil(density.options().threads, [&] { return density.local_bandwidths(); }));
  });
  module.def(
      "restored",
      [](const py::object& sample_state, const py::object& options_state,
         const py::object& estimate_state, const py::object& batches_state) {
        Sample sample;
        Options options;
        Estimate estimate;
        Batches batches;
        read(sample_state, sample, "sample");
        read(options_state, options, "options");
        read(estimate_state, estimate, "estimate");
        if (!batches_state.is_none()) read(batches_state, batches, "batches");
        return without_gil(1, [&] {
          return Density::checked(std::move(sample), std::move(options), std::move(estimate),
                                  std::move(batches));
        });
      },
      py::arg(), py::arg(), py::arg(), py::arg() = py::none());
}

}  // namespace lepski::bindings
