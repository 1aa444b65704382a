// A value that is made on first use.
#pragma once

#include <atomic>
#include <memory>

namespace lepski::inline base {

/// Holds no lock while the value is made, so an interrupt or a fork can leave nobody waiting.
/// Threads that race each make the value, and all then use the first.
template <typename Value>
class Lazy {
 public:
  Lazy() = default;
  ~Lazy() { delete value_.load(); }
  Lazy(const Lazy&) = delete;
  Lazy& operator=(const Lazy&) = delete;
  Lazy(Lazy&&) = delete;
  Lazy& operator=(Lazy&&) = delete;

  template <typename Make>
  const Value& get(Make make) const {
    const Value* found = value_.load();
    if (found != nullptr) return *found;
    std::unique_ptr<const Value> made(new Value(make()));
    return value_.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
  }

 private:
  mutable std::atomic<const Value*> value_ = nullptr;
};

/// Lazy values by key, as a list that only grows.
template <typename Key, typename Value>
class LazyMap {
 public:
  template <typename Make>
  const Value& get(const Key& key, Make make) const {
    const Entry& entry = first_.get([&] { return Entry{key, {}, {}}; });
    return entry.key == key ? entry.value.get(make) : entry.rest.get(key, make);
  }

 private:
  struct Entry {
    Key key;
    Lazy<Value> value;
    LazyMap rest;
  };
  Lazy<Entry> first_;
};

}  // namespace lepski::inline base
