#include "mom_hook/hardware/replace_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>

namespace jobmeter::node {

void replace_file(const std::filesystem::path& file, std::string_view text) {
  const std::filesystem::path draft = file.native() + ".new";
  std::ofstream stream(draft);
  stream << text;
  stream.close();
  if (!stream) throw std::system_error(errno, std::generic_category(), draft);
  std::filesystem::permissions(draft, std::filesystem::perms{0644});
  std::filesystem::rename(draft, file);
}

}  // namespace jobmeter::node
