#pragma once

// Finds and runs Slurm's client programs.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

class SlurmPrograms {
 public:
  // Without a folder they are looked for on the PATH, and then where Slurm is usually installed.
  explicit SlurmPrograms(std::string folder);

  // Streams the program's stdout to `on_output`, and returns its stderr. Times are in UTC or in
  // epoch seconds. Throws if it fails.
  std::string run(std::vector<std::string> argv,
                  const std::function<void(std::string_view)>& on_output) const;

  std::string output_of(std::vector<std::string> argv) const;

 private:
  std::string folder_;
};

}  // namespace jobmeter
