#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "reconciler/model/run.h"

namespace jobmeter {

// What a job should ask for next time.
struct Wish {
  enum class Kind : std::uint8_t { kCoresPerNode, kNodes, kNoGpus, kMemoryGibPerNode, kWalltimeS };

  Kind kind = Kind::kNodes;
  std::int64_t amount = 0;
};

// What a job's owner is told, in the terms of their own scheduler.
struct SchedulerWords {
  std::string_view cput = "cput";  // Its name for CPU time.
  std::string_view queue = "queue";
  std::string_view what_it_counts;   // "The scheduler counts only the processes that ..."
  std::string_view use_launcher;     // How to start remote processes so that it counts them.
  std::string_view stay_in_view;     // The same for processes on one node.
  std::string_view name_job_in_ssh;  // How an ssh login can say which job it is of.
  std::string_view why_no_end;       // Why its log may lack a run's end.
  std::string_view why_no_cput;      // Why it may lack the CPU time.
  std::string_view logged_energy;    // What its own energy figure is.
  // What to do at submission, such as "ask with `--time=02:00:00`".
  std::string (*how_to_ask)(const Run&, Wish) = nullptr;
  std::string_view avoid_nodes;  // The option that excludes nodes by name, if there is one.
  // The meaning of an exit status that the scheduler itself sets. Empty for any other.
  std::string_view (*own_status)(std::int64_t) = nullptr;
  std::span<const std::string_view> gpu_shares;  // Resources that are a share of a GPU.
};

}  // namespace jobmeter
