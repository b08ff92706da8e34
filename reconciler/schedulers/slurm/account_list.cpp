#include "reconciler/schedulers/slurm/account_list.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <set>
#include <stdexcept>

#include "parsers/slurm/dump.h"
#include "parsers/text.h"
#include "parsers/typed_text.h"
#include "reconciler/schedulers/slurm/associations.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kEndlessMinutes = 60'000'000'000'000;  // No grant can be a trillion hours.

// Both sources give the same list. Root is no payer, and nothing is said of it.
class AccountListBuilder {
 public:
  bool has(const std::string& account) const { return parents_.contains(account); }

  void add_account(const std::string& name, const std::string& parent) {
    if (name == kRootAccount) return;
    if (const auto [known, is_new] = parents_.emplace(name, parent);
        !is_new && known->second != parent)
      throw std::runtime_error(
          fmt::format("the account '{}' is below '{}' already", name, known->second));
    std::size_t depth = 0;
    for (std::string above = name; above != kRootAccount; above = parents_.at(above)) {
      if (++depth > kDeepestAccount)
        throw std::runtime_error(fmt::format("accounts may lie {} deep at most", kDeepestAccount));
    }
    add({RuleKind::kAccount, name, name});
    if (parent != kRootAccount) add({RuleKind::kParent, parent, name});
  }

  void add(const AccountFact& entry) {
    if (entry.account != kRootAccount && seen_.insert(entry).second) list.entries.push_back(entry);
  }

  void add_cap(const AssociationName& name, const SettingValues& settings) {
    const auto cap = settings.find(setting_for(kCapSetting, kBillingTres));
    if (cap == settings.end() || name.account == kRootAccount) return;
    const auto minutes = parse_integer(cap->second);
    if (!minutes)
      throw std::runtime_error(fmt::format("'{}' is no number of minutes", cap->second));
    if (*minutes >= 0 && *minutes < kEndlessMinutes)
      list.caps.push_back({{name, "", cap->first}, *minutes});
  }

  // A coordinator of an account is one of all below it anyway, and sacctmgr lists those too.
  AccountList finish() {
    std::erase_if(list.entries, [&](const AccountFact& entry) {
      if (!has(entry.account)) return true;
      for (std::string above = entry.account;
           entry.kind == RuleKind::kManager && above != kRootAccount;) {
        above = parents_.at(above);
        if (seen_.contains({entry.kind, entry.name, above})) return true;
      }
      return false;
    });
    if (list.entries.empty()) throw std::runtime_error("it has no account but root");
    return std::move(list);
  }

  AccountList list;

 private:
  std::map<std::string, std::string> parents_ = {{kRootAccount, ""}};
  std::set<AccountFact> seen_;
};

class DumpReader {
 public:
  void take(std::string_view text) {
    if (text.size() > kLongestDumpLineBytes)
      throw std::runtime_error(fmt::format("it has over {} KB", kLongestDumpLineBytes >> 10));
    const auto line = parse_dump_line(text);
    if (!line)
      throw std::runtime_error(
          "expected a line such as `User - 'wren':Fairshare=1`, with each quote closed");
    const auto is = [&](const char* title) { return boost::iequals(line->title, title); };
    if (line->title.empty() || is("QOS")) return;
    if (is("Cluster") || is("Machine")) return take_cluster(*line);
    if (builder.list.cluster.empty())
      throw std::runtime_error("the line `Cluster - NAME` must come first");
    if (is("Parent")) return take_parent(*line);
    if (is("Account") || is("Project")) return take_account(*line);
    if (is("User")) return take_user(*line);
    throw std::runtime_error("a line begins with Cluster, QOS, Parent, Account or User");
  }

  AccountListBuilder builder;

 private:
  static std::string checked_name(std::string_view name) {
    if (name.size() > kLongestDumpNameBytes || printable(name) != name)
      throw std::runtime_error(
          fmt::format("a name may have {} bytes, and no control character", kLongestDumpNameBytes));
    return std::string(without_outer_spaces(name));
  }
  // Slurm keeps these in lower case, whatever it was given.
  static std::string lowered_name(std::string_view name) {
    return boost::to_lower_copy(checked_name(name));
  }

  static std::string_view value_of(const DumpLine& line, const char* key) {
    for (const auto& [name, value] : line.settings) {
      if (boost::iequals(name, key)) return value;
    }
    return "";
  }

  void take_cluster(const DumpLine& line) {
    if (!builder.list.cluster.empty())
      throw std::runtime_error("it begins a second cluster; give each one a file of its own");
    builder.list.cluster = lowered_name(line.name);
  }

  void take_parent(const DumpLine& line) {
    parent_ = lowered_name(line.name);
    if (!builder.has(parent_))
      throw std::runtime_error(fmt::format("no earlier line has the account '{}'", parent_));
  }

  void take_cap(const AssociationName& name, const DumpLine& line) {
    SettingValues settings;
    add_tres_settings(settings, kCapSetting,
                      boost::to_lower_copy(std::string(value_of(line, kCapSetting))));
    builder.add_cap(name, settings);
  }

  void take_account(const DumpLine& line) {
    const std::string name = lowered_name(line.name);
    builder.add_account(name, parent_);
    take_cap({name}, line);
  }

  void take_user(const DumpLine& line) {
    const std::string user = checked_name(line.name);
    builder.add({RuleKind::kMember, user, parent_});
    builder.add({RuleKind::kUser, user, lowered_name(value_of(line, "DefaultAccount"))});
    for (const std::string_view account :
         split(value_of(line, "Coordinator"), ",", EmptyParts::kDrop))
      builder.add({RuleKind::kManager, user, lowered_name(account)});
    take_cap({parent_, user, checked_name(value_of(line, "Partition"))}, line);
  }

  std::string parent_ = kRootAccount;
};

}  // namespace

AccountList accounts_by_sacctmgr(const SlurmPrograms& programs, const std::string& cluster) {
  AccountListBuilder builder;
  builder.list.cluster = cluster;
  const Associations associations(programs, cluster);
  for (const Association& one : associations.all()) {
    if (one.parent == nullptr) continue;
    one.is_user() ? builder.add({RuleKind::kMember, one.name.user, one.name.account})
                  : builder.add_account(one.name.account, one.parent->name.account);
    builder.add_cap(one.name, one.settings);
  }
  programs.for_each_row({"sacctmgr", "--parsable2", "show", "assoc", "OnlyDefaults",
                         "cluster=" + cluster, "format=Account,User"},
                        2, [&](const TableRow& row) {
                          if (!row[1].empty())
                            builder.add({RuleKind::kUser, valid_utf8(row[1]), valid_utf8(row[0])});
                        });
  programs.for_each_row(
      {"sacctmgr", "--parsable2", "show", "account", "WithCoord", "format=Account,Coordinators"}, 2,
      [&](const TableRow& row) {
        for (const std::string_view user : split(row[1], ",", EmptyParts::kDrop))
          builder.add({RuleKind::kManager, valid_utf8(user), valid_utf8(row[0])});
      });
  return builder.finish();
}

AccountList accounts_in_dump(std::string_view text) {
  const std::string lines = with_plain_spaces(with_plain_line_ends(without_byte_order_mark(text)));
  DumpReader reader;
  std::size_t number = 0;
  for (const std::string_view line : split_lines(lines)) {
    ++number;
    try {
      reader.take(line);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("line {}: {}", number, error.what()));
    }
  }
  reader.builder.list.has_last_line_break = lines.ends_with('\n');
  return reader.builder.finish();
}

}  // namespace jobmeter
