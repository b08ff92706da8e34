#include "mom_hook/schedulers/pbs/hook_script.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace jobmeter::node {

std::string pbs_hook_script(const std::filesystem::path& program,
                            const std::optional<std::filesystem::path>& config_file) {
  std::string script =
#include "pbs_hook_source.inc"
      ;
  // A JSON list of strings is a Python one too.
  nlohmann::json command = nlohmann::json::array({program.string()});
  if (config_file) command.insert(command.end(), {"--config", config_file->string()});
  const std::size_t start = script.find("\nCOMMAND = ") + 1;
  return script.replace(start, script.find('\n', start) - start,
                        fmt::format("COMMAND = {}", command.dump()));
}

}  // namespace jobmeter::node
