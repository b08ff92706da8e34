#pragma once

// What a scheduler says of its own nodes.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

struct ListedHost {
  std::string name;
  std::int64_t cpus = 0;  // All that the scheduler can hand out on this host.
  // How many of `cpus` make a core: 1 where the scheduler hands out whole cores, whatever the
  // hardware has.
  std::optional<std::int64_t> threads_per_core;
  bool is_oversubscribed = false;  // It may give the same CPU to several jobs at once.

  bool operator==(const ListedHost&) const = default;
};

// Each host as it was over time.
class ListedHosts {
 public:
  // A host's versions must come in the order of their times.
  void add(ListedHost host, std::int64_t since);

  // A host's first version also applies to earlier times. Null if it was never listed.
  const ListedHost* at(std::string_view name, std::int64_t time) const;
  bool empty() const { return by_name_.empty(); }

 private:
  struct Version {
    std::int64_t since;
    ListedHost host;
  };

  std::map<std::string, std::vector<Version>, std::less<>> by_name_;
};

}  // namespace jobmeter
