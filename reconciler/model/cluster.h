#pragma once

#include <cstdint>
#include <string>

namespace jobmeter {

// The name of a cluster that was given none. It takes node records that name any cluster.
inline constexpr const char* kDefaultCluster = "default";

struct Cluster {
  std::int64_t id = 0;
  std::string name;
  std::string scheduler;
};

}  // namespace jobmeter
