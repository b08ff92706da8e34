#pragma once

// How busy and how full a GPU is. Whatever the driver does not say is absent.

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace jobmeter::node {

struct GpuAmount {
  std::optional<std::int64_t> whole;
  std::optional<std::map<pid_t, std::int64_t>> by_process;
};

struct GpuUse {
  std::string model;
  GpuAmount percent;  // Of the time, in which a kernel was running.
  GpuAmount bytes;
};

using GpuUseByName = std::map<std::string, GpuUse>;

}  // namespace jobmeter::node
