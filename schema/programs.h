#pragma once

// Which programs used a run's CPU time on one node.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace jobmeter {

inline constexpr std::size_t kMostPrograms = 8;
inline constexpr std::size_t kLongestProgramPath = 4096;  // Linux's own limit.

struct ProgramTime {
  std::string path;  // Of the executable. The user chooses it.
  std::int64_t cpu_usec = 0;

  bool operator==(const ProgramTime&) const = default;
};

using ProgramTimes = std::vector<ProgramTime>;

// Puts the most CPU time first, and equals in the order of their paths.
void sort_programs(ProgramTimes& programs);

// Sorts them, and drops all but the first kMostPrograms.
void keep_largest_programs(ProgramTimes& programs);

// Of a map from paths to microseconds, sorted.
template <typename UsecByPath>
ProgramTimes largest_first(const UsecByPath& usec_by_path) {
  ProgramTimes programs;
  for (const auto& [path, usec] : usec_by_path) programs.push_back({std::string(path), usec});
  sort_programs(programs);
  return programs;
}

// Lowers the times in proportion, if they add up to more than `most_usec`.
void scale_programs_down(ProgramTimes& programs, std::int64_t most_usec);

}  // namespace jobmeter
