#include "mom_hook/meters/sysfs.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "mom_hook/system/words.h"

namespace jobmeter::node::sysfs {

std::optional<std::string> read_text(const std::filesystem::path& file, std::size_t limit) {
  const int fd = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return std::nullopt;
  std::string text;
  std::array<char, 4096> block{};
  ssize_t count = 0;
  while (text.size() < limit && (count = read(fd, block.data(), block.size())) > 0) {
    text.append(block.data(), count);
  }
  close(fd);
  if (count < 0) return std::nullopt;
  constexpr std::string_view kSpace = " \t\n";
  text.erase(text.find_last_not_of(kSpace) + 1);
  text.erase(0, text.find_first_not_of(kSpace));
  return text;
}

std::optional<std::int64_t> parse_number(std::string_view text) {
  const auto number = to_integer(text);
  return number >= 0 ? number : std::nullopt;
}

std::optional<std::int64_t> read_number(const std::filesystem::path& file) {
  const std::string text = read_text(file, 1).value_or("");
  return parse_number(std::string_view(text).substr(0, text.find(' ')));
}

std::vector<std::filesystem::path> list(const std::filesystem::path& directory,
                                        std::string_view prefix) {
  std::vector<std::filesystem::path> found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; entry != end;
       entry.increment(error)) {
    if (entry->path().filename().native().starts_with(prefix)) found.push_back(entry->path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

bool present(const std::filesystem::path& file) { return access(file.c_str(), F_OK) == 0; }

}  // namespace jobmeter::node::sysfs
