#pragma once

// The single values of Slurm's accounting. Each parser takes the whole text or returns nothing.

#include <cstdint>
#include <optional>
#include <string>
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

// Epoch seconds, or YYYY-MM-DDTHH:MM:SS. The latter is a local time, unless it ends in Z, UTC or an
// offset such as +0100.
struct SlurmTime {
  std::int64_t seconds = 0;  // Since 1970-01-01 00:00 on that clock.
  bool is_wall_clock = false;
};
std::optional<SlurmTime> parse_slurm_time(std::string_view text);

// From [D-][HH:]MM:SS[.mmm].
std::optional<std::int64_t> parse_slurm_duration_ms(std::string_view text);

// As sacct writes it, with milliseconds only under an hour.
std::string format_slurm_duration(std::int64_t seconds, std::int64_t milliseconds = 0);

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

inline constexpr const char* kBillingTres = "billing";
inline constexpr const char* kGpuTres = "gres/gpu";
inline constexpr std::size_t kMostTres = 256;

// `cpu=2,gres/gpu:a100=1,mem=2G`, with kMostTres entries at most.
std::optional<std::vector<Resource>> parse_tres(std::string_view text);

// An entry of AllocGRES or ReqGRES, which Slurm had up to 20.02.
struct Gres {
  enum class Per : std::uint8_t { kJob, kNode, kTaskOrSocket };

  std::string_view name;
  std::string_view type;
  std::int64_t count = 1;
  Per per = Per::kJob;
};

// `gpu:2,mic`, `gpu:a100:2` or `PER_NODE:gpu:2 PER_JOB:mps:50`, with kMostTres entries at most.
// Some releases write a number for the name, which is turned back for `gpu` and `mps`.
std::optional<std::vector<Gres>> parse_gres(std::string_view text);

}  // namespace jobmeter
