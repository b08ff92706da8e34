#pragma once

// The single values of Slurm's accounting. Each parser takes the whole text or returns nothing.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "parsers/values.h"

namespace jobmeter {

// `5`, an array's task `16_1`, a heterogeneous job's part `22+1`, or a step of one: `16_1.batch`.
struct SlurmJobId {
  std::string_view job;
  std::string_view step;      // Empty in the job's own row.
  bool is_task_list = false;  // `19_[3-9%1]`: tasks that never started.
};
std::optional<SlurmJobId> parse_slurm_job_id(std::string_view text);

// Epoch seconds, or YYYY-MM-DDTHH:MM:SS on some wall clock.
struct SlurmTime {
  std::int64_t seconds = 0;  // Since 1970-01-01 00:00 on that clock.
  bool is_wall_clock = false;
};
std::optional<SlurmTime> parse_slurm_time(std::string_view text);

// From [D-][HH:]MM:SS[.mmm].
std::optional<std::int64_t> parse_slurm_duration_ms(std::string_view text);

// `3176K`, `9.33M` or a plain count of bytes. ReqMem may end in c, for each CPU, or n, for each
// node.
struct SlurmSize {
  std::int64_t bytes = 0;
  char per = 0;
};
std::optional<SlurmSize> parse_slurm_size(std::string_view text);

// `status:signal`.
struct SlurmExit {
  std::int64_t status = 0;
  std::int64_t signal = 0;
};
std::optional<SlurmExit> parse_slurm_exit(std::string_view text);

inline constexpr std::size_t kMostTres = 256;

// `cpu=2,gres/gpu:a100=1,mem=2G`, with kMostTres entries at most.
std::optional<std::vector<Resource>> parse_tres(std::string_view text);

}  // namespace jobmeter
