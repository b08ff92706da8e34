// Any bytes, as the dump of Slurm's accounts.

#include <cstdlib>
#include <set>
#include <stdexcept>

#include "reconciler/schedulers/slurm/account_list.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jobmeter;
  AccountList list;
  try {
    list = accounts_in_dump({reinterpret_cast<const char*>(data), size});
  } catch (const std::runtime_error&) {
    return 0;
  }
  const std::set<AccountFact> facts(list.entries.begin(), list.entries.end());
  if (facts.size() != list.entries.size() || !doubt_about(list, list.entries).empty()) std::abort();
  for (const AccountFact& fact : facts) {
    if (fact.name.empty() || fact.name.size() > kLongestDumpNameBytes ||
        !facts.contains({RuleKind::kAccount, fact.account, fact.account}))
      std::abort();
  }
  import_caps(list.caps, list, "SU", {}, Payers(), 0);
  return 0;
}
