#include "reconciler/answers/refused_jobs.h"

#include <utility>

#include "reconciler/store/check_files.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {

RefusedJobs refused_jobs(const Database& database, const std::optional<std::string>& user,
                         const std::optional<std::string>& payer) {
  auto logged = read_refusal_log(database.path());
  if (!logged) {
    return {.caveats = {sees_everything(database)
                            ? "nothing is logged, as " +
                                  path_of_check_file(database.path(), kRefusalLog).string() +
                                  " is missing or cannot be read"
                            : "this site keeps no log of refusals"}};
  }
  std::erase_if(*logged, [&](const LoggedRefusal& job) {
    return user.value_or(job.user) != job.user || payer.value_or(job.payer) != job.payer ||
           !(sees_all_of(database, job.payer) || database.scoped()->scope().user == job.user);
  });
  return {std::move(*logged)};
}

}  // namespace jobmeter
