#include "reconciler/store/signed_rows.h"

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

std::optional<Signature> read_signature(Query& query) {
  std::optional<std::string> name;
  std::int64_t time = 0;
  query.read(name, time);
  if (!name) return std::nullopt;
  return Signature{*name, time};
}

Validity read_validity(const Database& database, Query& query) {
  std::string_view from;
  std::string_view until;
  query.read(from, until);
  return validity_of(database.calendar(), from, until);
}

std::optional<std::int64_t> remove_row(Database& database, const std::string& table,
                                       std::int64_t id, const Signature& signature,
                                       std::optional<std::int64_t> replaced_by) {
  Query(database,
        "UPDATE " + table + " SET removed_by = ?, removed_at = ?, replaced_by = ? WHERE id = ?")
      .run_with(signature.name, signature.time, replaced_by, id);
  if (replaced_by) return std::nullopt;
  const auto earlier = Query(database, "SELECT max(id) FROM " + table + " WHERE replaced_by = ?")
                           .with(id)
                           .single<std::int64_t>();
  Query(database, "UPDATE " + table +
                      " SET removed_by = NULL, removed_at = NULL, replaced_by = NULL WHERE id = ?")
      .run_with(earlier);
  return earlier;
}

}  // namespace jobmeter
