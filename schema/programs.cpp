#include "schema/programs.h"

#include <algorithm>
#include <tuple>

namespace jobmeter {

void sort_programs(ProgramTimes& programs) {
  std::ranges::sort(programs, [](const ProgramTime& one, const ProgramTime& other) {
    return std::tie(other.cpu_usec, one.path) < std::tie(one.cpu_usec, other.path);
  });
}

void keep_largest_programs(ProgramTimes& programs) {
  sort_programs(programs);
  programs.resize(std::min(programs.size(), kMostPrograms));
}

void scale_programs_down(ProgramTimes& programs, std::int64_t most_usec) {
  __int128 sum_usec = 0;
  for (const ProgramTime& program : programs) sum_usec += program.cpu_usec;
  if (sum_usec <= most_usec) return;
  for (ProgramTime& program : programs)
    program.cpu_usec = static_cast<std::int64_t>(__int128{program.cpu_usec} * most_usec / sum_usec);
}

}  // namespace jobmeter
