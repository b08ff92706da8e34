#pragma once

// Finds and runs Slurm's client programs.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobmeter {

// A time as the programs take it.
std::string slurm_time(std::int64_t time);

using TableRow = std::vector<std::string_view>;

class SlurmPrograms {
 public:
  // Without a folder they are looked for on the PATH, and then where Slurm is usually installed.
  explicit SlurmPrograms(std::string folder);

  // Streams the program's stdout to `on_output`, and returns its stderr. Times are in UTC or in
  // epoch seconds. Throws if it fails.
  std::string run(std::vector<std::string> argv,
                  const std::function<void(std::string_view)>& on_output) const;

  std::string output_of(std::vector<std::string> argv) const;

  // For a table with '|' between its columns. Throws, with the program's name, unless the answer
  // has its header and ends with a line break.
  void for_each_row(const std::vector<std::string>& argv, std::size_t columns,
                    const std::function<void(const TableRow&)>& visit) const;

 private:
  std::string folder_;
};

// A time in a program's answer. Nothing for "Unknown".
std::optional<std::int64_t> listed_time(std::string_view text);

}  // namespace jobmeter
