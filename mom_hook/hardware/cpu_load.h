#pragma once

// Keeps every CPU that this process may use busy, at the lowest priority, for as long as it lives.
// It also times its own work, which gives the CPUs' speed without asking the kernel.

#include <optional>
#include <thread>
#include <vector>

#include "mom_hook/hardware/cpu_list.h"

namespace jobmeter::node {

// Binds the calling thread to `cpu`, at the lowest priority, so that jobs keep their precedence.
bool yield_on(int cpu);

class CpuLoad {
 public:
  CpuLoad();

  const CpuSet& cpus() const { return cpus_; }

  // The mean speed while the load ran. Nothing on a kind of CPU whose timing is not known here.
  std::optional<double> stop();

 private:
  struct Work {
    double cycles = 0;
    double usec = 0;
  };

  CpuSet cpus_;
  std::vector<Work> work_;  // Of each thread.
  std::vector<std::jthread> threads_;
};

}  // namespace jobmeter::node
