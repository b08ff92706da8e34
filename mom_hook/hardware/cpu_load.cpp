#include "mom_hook/hardware/cpu_load.h"

#include <sched.h>
#include <sys/resource.h>

#include <array>
#include <cstdint>
#include <ctime>

#include "mom_hook/hardware/placement.h"
#include "mom_hook/meters/reading.h"

namespace jobmeter::node {
namespace {

// Each addition needs the last one's result, and so takes exactly one cycle. Returns the cycles.
std::int64_t add_in_a_chain() {
  [[maybe_unused]] std::uint64_t sum = 0;
  [[maybe_unused]] const std::uint64_t step = 3;
#if defined(__x86_64__)
  asm volatile("mov $4000, %%ecx\n1:\n.rept 250\nadd %1, %0\n.endr\ndec %%ecx\njnz 1b"
               : "+&r"(sum)
               : "r"(step)
               : "ecx", "cc");
  return 1'000'000;
#elif defined(__aarch64__)
  asm volatile("mov w9, #4000\n1:\n.rept 250\nadd %0, %0, %1\n.endr\nsubs w9, w9, #1\nb.ne 1b"
               : "+&r"(sum)
               : "r"(step)
               : "x9", "cc");
  return 1'000'000;
#else
  return 0;
#endif
}

}  // namespace

CpuLoad::CpuLoad() : cpus_(affinity_of(0)), work_(cpus_.size()) {
  for (const int cpu : cpus_) {
    threads_.emplace_back([cpu, &work = work_[threads_.size()]](const std::stop_token& stop) {
      yield_on(cpu);
      std::int64_t cycles = 0;
      while (!stop.stop_requested()) cycles += add_in_a_chain();
      work = {.cycles = static_cast<double>(cycles),
              .usec = static_cast<double>(clock_usec(CLOCK_THREAD_CPUTIME_ID).value_or(0))};
    });
  }
}

std::optional<double> CpuLoad::stop() {
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
  Work all;
  for (const Work& work : work_) all = {all.cycles + work.cycles, all.usec + work.usec};
  return all.cycles > 0 && all.usec > 0 ? std::optional(all.cycles / all.usec) : std::nullopt;
}

bool yield_on(int cpu) {
  constexpr int kLowestPriority = 19;
  std::array<cpu_set_t, kMostCpus / CPU_SETSIZE> mask{};
  CPU_SET_S(cpu, sizeof mask, mask.data());
  if (sched_setaffinity(0, sizeof mask, mask.data()) != 0) return false;
  setpriority(PRIO_PROCESS, 0, kLowestPriority);
  return true;
}

}  // namespace jobmeter::node
