#include "reconciler/reading/log_identity.h"

namespace jobmeter {

std::optional<IdentifiedLog> identify_log(const Schedulers& schedulers, const Source& source,
                                          Input& input) {
  const std::string_view head = input.head();
  std::optional<IdentifiedLog> earliest;
  for (const Scheduler& scheduler : schedulers) {
    const auto identity = scheduler.log->recognise(source, lines_of(head));
    if (identity && (!earliest || identity->line < earliest->line))
      earliest = IdentifiedLog{*identity, &scheduler};
  }
  return earliest;
}

std::optional<IdentifiedLog> identify_file(const Schedulers& schedulers, const Source& source) {
  try {
    Input input(source.path);
    auto log = identify_log(schedulers, source, input);
    if (log && !log->cluster.empty() && !source.logged_cluster.empty() &&
        log->cluster != source.logged_cluster) {
      log->cluster = log->scheduler->log->recognise(source, [&] { return input.next_line(); })
                         .value_or(*log)
                         .cluster;
    }
    return log;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace jobmeter
