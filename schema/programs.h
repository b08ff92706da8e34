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

// Lowers the times in proportion, if they add up to more than `most_usec`.
void scale_programs_down(ProgramTimes& programs, std::int64_t most_usec);

}  // namespace jobmeter
