#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "reconciler/model/run.h"

namespace jobmeter {

// What a job should ask for next time. What is not set stays as it was.
struct Wishes {
  std::optional<std::int64_t> nodes;
  std::optional<std::int64_t> cores_per_node;  // In the scheduler's CPUs.
  std::optional<std::int64_t> gpus_per_node;
  std::optional<std::int64_t> memory_gib_per_node;
  bool needs_more_memory = false;
  std::optional<std::int64_t> walltime_s;
  std::optional<std::int64_t> cpu_time_s;
};

// A limit that ended a run, and that its outcome does not name.
enum class Exceeded : std::uint8_t { kNone, kCpuTime, kCores };

// What a job's owner is told, in the terms of their own scheduler.
struct SchedulerWords {
  std::string_view cput = "cput";  // Its name for CPU time.
  std::string_view queue = "queue";
  std::string_view cancel = "qdel";  // The command that ends a job.
  std::string_view what_it_counts;   // "The scheduler counts only the processes that ..."
  std::string_view use_launcher;     // How to start remote processes so that it counts them.
  std::string_view stay_in_view;     // The same for processes on one node.
  std::string_view name_job_in_ssh;  // How an ssh login can say which job it is of.
  std::string_view why_no_end;       // Why its log may lack a run's end.
  std::string_view why_no_cput;      // Why it may lack the CPU time.
  std::string_view logged_energy;    // What its own energy figure is.
  // One request for all the wishes, such as "`--mem=4G --time=02:00:00`". Empty if there is none.
  std::string (*how_to_ask)(const Run&, const Wishes&) = nullptr;
  Exceeded (*limit_exceeded)(const Run&) = [](const Run&) { return Exceeded::kNone; };
  std::string_view avoid_nodes;  // The option that excludes nodes by name, if there is one.
  // The meaning of an exit status that the scheduler itself sets. Empty for any other.
  std::string_view (*own_status)(std::int64_t) = nullptr;
  std::span<const std::string_view> gpu_shares;  // Resources that are a share of a GPU.
};

}  // namespace jobmeter
