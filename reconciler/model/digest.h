#pragma once

// A 64-bit hash that is the same on every machine and in every release, because it is stored.

#include <cstdint>
#include <memory>
#include <string_view>

namespace jobmeter {

std::int64_t digest_of(std::string_view bytes, std::int64_t seed = 0);

class RunningDigest {
 public:
  RunningDigest();
  ~RunningDigest();

  void add(std::string_view bytes);
  std::int64_t value() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jobmeter
