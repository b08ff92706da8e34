#include "reconciler/commands/user_options.h"

#include "parsers/text.h"
#include "reconciler/model/system_accounts.h"
#include "reconciler/store/scoped_database.h"

namespace jobmeter {

Option group_option() {
  return {"group", "NAME", "the user's group (default: their primary one on this machine)"};
}

std::string user_option(const Arguments& arguments) {
  if (arguments.store == nullptr) return valid_utf8(arguments.require("user"));
  const CallerScope& scope = arguments.store->scope();
  if (!arguments.has("user")) return scope.user;
  if (!scope.is_administrator && arguments.get("user") != scope.user)
    throw NotFoundError("only an administrator may ask in the name of another user");
  return valid_utf8(arguments.require("user"));
}

std::string job_group_option(const Arguments& arguments, const std::string& user) {
  const auto named = arguments.get("group");
  return valid_utf8(named ? *named : primary_group_of(user));
}

std::vector<std::string> groups_with(const std::string& job_group, const std::string& user) {
  std::vector<std::string> groups = groups_of_user(user);
  groups.insert(groups.begin(), job_group);
  return groups;
}

}  // namespace jobmeter
