#include "reconciler/store/usage_facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "reconciler/store/pending_items.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

using ItemDates = std::set<std::pair<std::string, std::string>>;

constexpr std::string_view kStandingReading = R"(
    SELECT user_group, used_bytes, quota_bytes, files, import_id FROM main.reading
    WHERE item = ? AND date = ? AND owner_kind = ? AND owner = ?
    ORDER BY used_bytes IS NOT NULL DESC, import_id DESC LIMIT 1)";

// Its parameters are the fields of a UsageChoice.
std::string chosen_usage(std::string_view table, const UsageChoice& choice) {
  return fmt::format(
      "FROM {} WHERE {} AND date BETWEEN ?3 AND ?4", table,
      choice.path ? "import_id IN (SELECT id FROM usage_import WHERE path = ?1)" : "item = ?2");
}

Query& with_choice(Query& query, const UsageChoice& choice) {
  return query.with(choice.path, choice.item, choice.first_date, choice.last_date);
}

class UsageWriter {
 public:
  UsageWriter(Database& database, const UsageImport& import, const Signature& signature)
      : database_(database), import_(import), signature_(signature) {
    Query same(database, "SELECT id FROM usage_import WHERE path = ?");
    same.with(import.path);
    for (std::int64_t id = 0; same.next(id);) of_same_path_.insert(id);
  }

  // What another file has too is stored again, so that it stays when that file is forgotten.
  StoredCounts add(const std::vector<Reading>& readings) {
    StoredCounts counts;
    ItemDates changed;
    Query find(database_, std::string(kStandingReading));
    Query insert(database_, "INSERT INTO reading VALUES " + rows_of_parameters(1, 9));
    for (const Reading& one : readings) {
      Reading old;
      std::int64_t old_import = 0;
      const bool is_known =
          find.with(one.item, one.date, one.owner.kind, one.owner.name)
              .next(old.owner.group, old.used_bytes, old.quota_bytes, old.files, old_import);
      const bool is_same = is_known && std::tie(one.used_bytes, one.quota_bytes, one.files) ==
                                           std::tie(old.used_bytes, old.quota_bytes, old.files);
      const bool changes_nothing = is_same || (is_known && !one.used_bytes);
      ++(changes_nothing ? counts.as_before : is_known ? counts.replaced : counts.added);
      if (changes_nothing && (!is_same || of_same_path_.contains(old_import))) continue;
      // An old report that is read again leaves the user in the group of that time.
      insert.run_with(one.item, one.date, one.owner.kind, one.owner.name, import_id(),
                      is_known ? old.owner.group : one.owner.group, one.used_bytes, one.quota_bytes,
                      one.files);
      if (!changes_nothing) changed.emplace(one.item, one.date);
    }
    for (const auto& [item, date] : changed) mark_days_resting_on(database_, item, date);
    return counts;
  }

  void add(const std::vector<Amount>& amounts, StoredUsage& stored) {
    using Whose = std::tuple<std::string_view, std::string_view, OwnerKind, std::string_view>;
    std::map<Whose, std::map<Cost, std::int64_t>> repetitions;
    Query find(database_, R"(
        SELECT import_id, user_group FROM amount WHERE item = ? AND date = ? AND owner_kind = ?
          AND owner = ? AND quantity = ? AND repetition = ?)");
    Query insert(database_, "INSERT INTO amount VALUES " + rows_of_parameters(1, 8));
    for (const Amount& one : amounts) {
      const std::int64_t repetition =
          repetitions[{one.item, one.date, one.owner.kind, one.owner.name}][one.quantity]++;
      const auto key = [&](Query& query) -> Query& {
        return query.with(one.item, one.date, one.owner.kind, one.owner.name,
                          format_amount(one.quantity), repetition);
      };
      std::vector<std::int64_t> imports;
      std::string group = one.owner.group;
      key(find);
      for (std::int64_t id = 0; find.next(id, group);) imports.push_back(id);
      ++(imports.empty() ? stored.amounts.added : stored.amounts.as_before);
      if (std::ranges::any_of(imports, [&](std::int64_t id) { return of_same_path_.contains(id); }))
        continue;
      key(insert).also(import_id(), group).run();
      if (imports.empty()) mark_item_day(database_, one.item, one.date);
    }
    if (import_.path == "-") return;
    Query count(database_, R"(
        SELECT count(*) FROM amount CROSS JOIN usage_import ON id = import_id
        WHERE item = ? AND date = ? AND owner_kind = ? AND owner = ? AND path = ?)");
    for (const auto& [whose, by_quantity] : repetitions) {
      std::apply([&](const auto&... key) { count.with(key..., import_.path); }, whose);
      stored.amounts_gone += count.single<std::int64_t>().value_or(0);
      for (const auto& [quantity, times] : by_quantity) stored.amounts_gone -= times;
    }
  }

  // An item keeps only those of its latest day.
  void add(const std::vector<UserShare>& shares) {
    if (shares.empty()) return;
    const UserShare& first = shares.front();
    Query later(database_, "SELECT 1 FROM user_share WHERE item = ? AND date > ?");
    if (later.with(first.item, first.date).single<int>()) return;
    Query(database_, "DELETE FROM user_share WHERE item = ? AND date < ?")
        .run_with(first.item, first.date);
    Query same(database_, R"(
        SELECT 1 FROM user_share
        WHERE item = ? AND account = ? AND user = ? AND used_bytes = ? AND files IS ?)");
    Query insert(database_, "REPLACE INTO user_share VALUES " + rows_of_parameters(1, 7));
    for (const UserShare& one : shares) {
      if (same.with(one.item, one.account, one.user, one.used_bytes, one.files).single<int>())
        continue;
      insert.run_with(one.item, one.account, one.user, one.date, import_id(), one.used_bytes,
                      one.files);
    }
  }

 private:
  std::int64_t import_id() {
    if (import_id_ != 0) return import_id_;
    Query(database_, "INSERT INTO usage_import VALUES (NULL, ?, ?, ?, ?, ?)")
        .run_with(import_.path, import_.digest, import_.is_report, signature_.name,
                  signature_.time);
    return import_id_ = database_.sql().getLastInsertRowid();
  }

  Database& database_;
  const UsageImport& import_;
  const Signature& signature_;
  std::set<std::int64_t> of_same_path_;
  std::int64_t import_id_ = 0;
};

std::string day_found(const Database& database, const char* sql, const std::string& item,
                      std::string_view date) {
  return Query(database, sql).with(item, date).single<std::string>().value_or("");
}

}  // namespace

StoredUsage store_usage(Database& database, const UsageImport& import, const UsageRows& rows,
                        const Signature& signature) {
  UsageWriter writer(database, import, signature);
  StoredUsage stored{.readings = writer.add(rows.readings)};
  writer.add(rows.amounts, stored);
  writer.add(rows.shares);
  return stored;
}

std::optional<OwnerKind> other_reported_kind(const Database& database, const std::string& item,
                                             const std::string& date, OwnerKind kind) {
  Query query(database, R"(
      SELECT owner_kind FROM reading CROSS JOIN usage_import ON id = import_id
      WHERE item = ? AND date = ? AND owner_kind <> ? AND is_report)");
  return query.with(item, date, kind).single<OwnerKind>();
}

std::vector<std::string> imported_items(const Database& database) {
  std::vector<std::string> items;
  Query next(database, R"(
      SELECT min(item) FROM (SELECT min(item) AS item FROM main.reading WHERE item > ?1
                             UNION ALL SELECT min(item) FROM main.amount WHERE item > ?1))");
  std::optional<std::string> item = "";
  while ((item = next.with(*item).single<std::string>())) items.push_back(*item);
  return items;
}

std::string last_read_day(const Database& database, const std::string& item,
                          std::string_view date) {
  return day_found(database, "SELECT max(date) FROM main.reading WHERE item = ? AND date <= ?",
                   item, date);
}

std::string next_read_day(const Database& database, const std::string& item,
                          std::string_view date) {
  return day_found(database, "SELECT min(date) FROM main.reading WHERE item = ? AND date > ?", item,
                   date);
}

std::string next_amount_day(const Database& database, const std::string& item,
                            std::string_view date) {
  return day_found(database, "SELECT min(date) FROM main.amount WHERE item = ? AND date > ?", item,
                   date);
}

std::vector<Reading> readings_on(const Database& database, const std::string& item,
                                 const std::string& date) {
  Query query(database, R"(
      SELECT owner_kind, owner, user_group, used_bytes, quota_bytes, files FROM main.reading
      WHERE item = ? AND date = ? ORDER BY owner_kind, owner, import_id)");
  query.with(item, date);
  std::vector<Reading> readings;
  for (Reading one{item, date}; query.next(one.owner.kind, one.owner.name, one.owner.group,
                                           one.used_bytes, one.quota_bytes, one.files);) {
    if (readings.empty() || readings.back().owner.kind != one.owner.kind ||
        readings.back().owner.name != one.owner.name) {
      readings.push_back(one);
    } else if (one.used_bytes) {
      readings.back() = one;
    }
  }
  return readings;
}

std::optional<Reading> reading_of(const Database& database, const std::string& item,
                                  const std::string& date, const Owner& owner) {
  Reading one{item, date, owner};
  Query query(database, std::string(kStandingReading));
  query.with(item, date, owner.kind, owner.name);
  return query.next(one.owner.group, one.used_bytes, one.quota_bytes, one.files)
             ? std::optional(one)
             : std::nullopt;
}

std::vector<Amount> amounts_on(const Database& database, const std::string& item,
                               const std::string& date) {
  Query query(database, R"(
      SELECT owner_kind, owner, min(user_group), quantity FROM main.amount
      WHERE item = ? AND date = ? GROUP BY owner_kind, owner, quantity, repetition)");
  query.with(item, date);
  std::vector<Amount> amounts;
  Amount one{item, date};
  for (std::string_view digits;
       query.next(one.owner.kind, one.owner.name, one.owner.group, digits);) {
    one.quantity = parse_amount(digits).value_or(Cost());
    amounts.push_back(one);
  }
  return amounts;
}

std::vector<UserShare> user_shares(const Database& database, const std::string& item,
                                   const std::optional<std::string>& account,
                                   const std::optional<std::string>& user) {
  Query query(database, fmt::format(R"(
      SELECT date, account, user, used_bytes, files FROM main.user_share
      WHERE item = ? AND {} AND user = ifnull(?, user))",
                                    account ? "account = ?" : "? IS NULL"));
  query.with(item, account, user);
  std::vector<UserShare> shares;
  for (UserShare one{item}; query.next(one.date, one.account, one.user, one.used_bytes, one.files);)
    shares.push_back(one);
  return shares;
}

std::vector<UsageImport> imports_behind(const Database& database, const UsageChoice& choice) {
  Query query(database,
              fmt::format(R"(
      SELECT DISTINCT path, digest, is_report FROM usage_import
      WHERE id IN (SELECT import_id {} UNION ALL SELECT import_id {}) ORDER BY path)",
                          chosen_usage("reading", choice), chosen_usage("amount", choice)));
  with_choice(query, choice);
  std::vector<UsageImport> imports;
  for (UsageImport one; query.next(one.path, one.digest, one.is_report);) imports.push_back(one);
  return imports;
}

ForgottenUsage delete_usage(Database& database, const UsageChoice& choice) {
  const auto remove = [&](std::string_view table, const auto& mark) {
    Query days(database, "SELECT DISTINCT item, date " + chosen_usage(table, choice));
    with_choice(days, choice);
    ItemDates changed;
    for (std::string item, date; days.next(item, date);) changed.emplace(item, date);
    Query rows(database, "DELETE " + chosen_usage(table, choice));
    const int count = with_choice(rows, choice).run();
    for (const auto& [item, date] : changed) mark(database, item, date);
    return count;
  };
  Query shares(database, "DELETE " + chosen_usage("user_share", choice));
  with_choice(shares, choice).run();
  const ForgottenUsage gone{remove("reading", mark_days_resting_on),
                            remove("amount", mark_item_day)};
  Query(database, "DELETE FROM usage_import WHERE path = ?").run_with(choice.path);
  return gone;
}

}  // namespace jobmeter
