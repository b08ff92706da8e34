#include "reconciler/store/policy.h"

#include <algorithm>

#include "parsers/values.h"
#include "reconciler/billing/items.h"
#include "reconciler/billing/list_price.h"
#include "reconciler/model/names.h"
#include "reconciler/model/run.h"
#include "reconciler/store/erasures.h"
#include "reconciler/store/grants.h"
#include "reconciler/store/node_sizes.h"
#include "reconciler/store/reservations.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

SiteTerms read_site_terms(const Database& database) {
  return {.year_starts = static_cast<int>(
              std::max<std::int64_t>(database.number_setting(kYearStartsSetting), 1)),
          .billing = validity_of(database.calendar(),
                                 database.setting(kBillingStartsSetting).value_or(""), ""),
          .issuer = database.setting(kIssuerSetting).value_or(""),
          .tax = parse_percent(database.setting(kTaxSetting).value_or("")),
          .tax_name = database.setting(kTaxNameSetting).value_or(""),
          .payment_terms = database.setting(kPaymentTermsSetting).value_or(""),
          .due_days = parse_integer(database.setting(kDueDaysSetting).value_or(""))};
}

AccountCodes read_account_codes(const Database& database) {
  return parse_account_codes(database.setting(kAccountCodesSetting).value_or(""));
}

const Policy& policy_of(const Database& database) {
  if (!database.is_snapshot_) throw std::logic_error("policy_of() needs a database opened to read");
  if (!database.policy_) database.policy_ = std::make_shared<Policy>(read_policy(database));
  return *database.policy_;
}

Policy read_policy(const Database& database) {
  Policy policy;
  policy.currency = stored_currency(database).value_or(Currency());
  for (const auto& rate : read_rates(database)) policy.rates.push_back(rate.value);
  if (policy.has_rate_for(kReservationItem))
    policy.reservations = Reservations(read_reservations(database));
  for (auto& grant : read_grants(database)) {
    policy.grants_by_payer.emplace(grant.value.payer, policy.grants.size());
    policy.grants.push_back(std::move(grant.value));
  }
  for (const auto& limit : read_limits(database)) {
    policy.limits_by_payer.emplace(limit.value.payer, policy.limits.size());
    policy.limits.push_back(limit.value);
  }
  for (const auto& price : read_unit_prices(database)) policy.prices.push_back(price.value);
  policy.site = read_site_terms(database);

  policy.payers = Payers(standing_rules(database));
  policy.payers.know_pseudonyms(names_behind_pseudonyms(database, policy));
  policy.node_sizes = NodeSizes(read_node_sizes(database));

  for (const DecisionHistory& entry : read_decisions(database)) {
    policy.decisions[entry.decision.id] = entry.decision;
  }
  Query query(database, "SELECT decision_id, run_key, cluster, middle_time FROM decided_run");
  for (DecidedRun run; query.next(run.decision_id, run.run_key, run.cluster, run.middle_time);) {
    policy.decided_runs.emplace(job_number(job_id_in(run.run_key)), run);
  }
  return policy;
}

std::string closed_through(const Database& database) {
  return Query(database,
               "SELECT max(month) FROM decision WHERE kind = 'close' AND revoked_at IS NULL")
      .single<std::string>()
      .value_or("");
}

std::optional<Currency> stored_currency(const Database& database) {
  const auto code = database.setting(kCurrencySetting);
  const auto decimals = parse_integer(database.setting("currency_decimals").value_or(""));
  if (!code || !decimals) return std::nullopt;
  return Currency{*code, static_cast<int>(*decimals)};
}

void store_currency(Database& database, const Currency& currency) {
  database.set_setting(kCurrencySetting, currency.code);
  database.set_setting("currency_decimals", std::to_string(currency.decimals));
}

void rename_unit(Database& database, const std::string& old_name, const std::string& new_name) {
  for (const std::string table : {"rate_formula", "unit_grant", "use_limit"})
    Query(database, "UPDATE " + table + " SET unit = ?2 WHERE unit = ?1")
        .run_with(old_name, new_name);
}

void restate_decision(Database& database, std::int64_t id, std::int64_t amount_minor) {
  Query(database, "UPDATE decision SET amount_minor = ? WHERE id = ?").run_with(amount_minor, id);
}

std::vector<Signed<Rate>> read_rates(const Database& database) {
  std::vector<Signed<Rate>> rates;
  Query formulas(
      database,
      "SELECT unit || ' = ' || formula FROM rate_formula WHERE rate_id = ? ORDER BY slot");
  Query query(database, R"(
      SELECT id, cluster, queue, item, whole_node, bill_estimates, bill_unfinished,
             item <> '' AND id NOT IN (SELECT id FROM billed_with WHERE kind = 'rate'),
             core_hour, cpu_hour, gpu_hour, kwh,
             from_date, to_date, set_by, set_at, removed_by, removed_at
      FROM rate ORDER BY id)");
  while (query.next()) {
    Signed<Rate>& entry = rates.emplace_back();
    Rate& rate = entry.value;
    query.read(rate.id, rate.cluster, rate.queue, rate.item, rate.whole_node, rate.bill_estimates,
               rate.bill_unfinished, rate.is_since_closing);
    for (const Measure measure : kMeasures) {
      std::string_view text;
      query.read(text);
      if (const auto price = parse_price(text)) rate.add_price(measure, *price);
    }
    formulas.with(rate.id);
    for (std::string_view charge; formulas.next(charge);)
      rate.add_formula(Formula(charge, rate.subject()));
    read_history(database, query, entry);
    entry.id = rate.id;
    rate.removed = entry.removed.has_value();
  }
  return rates;
}

std::int64_t add_rate(Database& database, const Rate& rate, const Signature& signature) {
  Query insert(
      database,
      "INSERT INTO rate VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, ?)");
  insert.with(rate.validity.from, rate.validity.until, rate.cluster, rate.queue);
  for (const Measure measure : kMeasures) {
    const auto price = rate.price(measure);
    insert.also(price ? std::optional(format_price(*price)) : std::nullopt);
  }
  insert.also(rate.whole_node, rate.bill_estimates, rate.bill_unfinished);
  insert.also(signature.name, signature.time, rate.item).run();
  const std::int64_t id = database.sql().getLastInsertRowid();
  for (const RateCharge& part : rate.charges) {
    if (part.measure) continue;
    Query(database, "INSERT INTO rate_formula VALUES (?, ?, ?, ?)")
        .run_with(id, part.slot, part.formula.unit(), part.formula.text());
  }
  return id;
}

std::optional<std::int64_t> remove_rate(Database& database, std::int64_t id,
                                        const Signature& signature,
                                        std::optional<std::int64_t> replaced_by) {
  return remove_row(database, "rate", id, signature, replaced_by);
}

std::vector<Signed<PayerRule>> read_payer_rules(const Database& database) {
  std::vector<Signed<PayerRule>> rules;
  Query query(database, R"(
      SELECT id, kind, name, payer, synced, from_date, to_date, set_by, set_at, removed_by,
             removed_at
      FROM payer_rule ORDER BY id)");
  Signed<PayerRule> entry;
  for (std::string_view kind;
       query.next(entry.id, kind, entry.value.name, entry.value.payer, entry.value.synced);) {
    entry.value.kind = value_named<RuleKind>(kind);
    read_history(database, query, entry);
    rules.push_back(entry);
  }
  return rules;
}

std::vector<PayerRule> standing_rules(const Database& database) {
  std::vector<PayerRule> rules;
  for (const auto& entry : read_payer_rules(database)) {
    if (!entry.removed) rules.push_back(entry.value);
  }
  return rules;
}

std::int64_t add_payer_rule(Database& database, const PayerRule& rule, const Signature& signature) {
  Query(database, "INSERT INTO payer_rule VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, ?)")
      .with(name_of(rule.kind), rule.name, rule.payer, rule.validity.from, rule.validity.until,
            signature.name, signature.time, rule.synced)
      .run();
  return database.sql().getLastInsertRowid();
}

std::optional<std::int64_t> remove_payer_rule(Database& database, std::int64_t id,
                                              const Signature& signature,
                                              std::optional<std::int64_t> replaced_by) {
  return remove_row(database, "payer_rule", id, signature, replaced_by);
}

std::vector<Signed<UnitPrice>> read_unit_prices(const Database& database) {
  std::vector<Signed<UnitPrice>> prices;
  Query query(database, R"(
      SELECT id, from_month, unit, class, above, price, set_by, set_at, removed_by, removed_at
      FROM unit_price ORDER BY id)");
  Signed<UnitPrice> entry;
  UnitPrice& price = entry.value;
  for (std::string_view above, digits;
       query.next(price.id, price.from_month, price.unit, price.payer_class, above, digits,
                  entry.set.name, entry.set.time);) {
    price.above = parse_amount(above).value_or(Cost());
    price.price = parse_price(digits).value_or(Price());
    entry.id = price.id;
    entry.removed = read_signature(query);
    price.removed = entry.removed.has_value();
    prices.push_back(entry);
  }
  return prices;
}

void store_list_prices(Database& database, const Policy& policy) {
  Query(database, "DELETE FROM list_price").run();
  Query insert(database, "INSERT INTO list_price VALUES (?, ?, ?, ?)");
  for (const auto& [unit, payer_class, from_month, price] : all_list_prices(policy)) {
    insert.run_with(unit, payer_class, from_month,
                    price ? std::optional(format_price(*price)) : std::nullopt);
  }
}

std::int64_t add_unit_price(Database& database, const UnitPrice& price,
                            const Signature& signature) {
  Query(database, "INSERT INTO unit_price VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)")
      .with(price.from_month, price.unit, price.payer_class, format_amount(price.above),
            format_price(price.price), signature.name, signature.time)
      .run();
  return database.sql().getLastInsertRowid();
}

std::optional<std::int64_t> remove_unit_price(Database& database, std::int64_t id,
                                              const Signature& signature,
                                              std::optional<std::int64_t> replaced_by) {
  return remove_row(database, "unit_price", id, signature, replaced_by);
}

std::vector<DecisionHistory> read_decisions(const Database& database) {
  std::vector<DecisionHistory> decisions;
  Query query(database, R"(
      SELECT id, kind, payer, month, amount_minor, reason, made_by, made_at,
             (SELECT count(*) FROM decided_run AS r WHERE r.decision_id = id),
             revoked_reason, percent, item, refund_month, name, from_date, to_date, revoked_by,
             revoked_at
      FROM decision LEFT JOIN decided_item ON decision_id = id ORDER BY id)");
  while (query.next()) {
    DecisionHistory& entry = decisions.emplace_back();
    Decision& decision = entry.decision;
    std::string_view kind;
    std::string_view percent;
    query.read(decision.id, kind, decision.payer, decision.month, decision.amount_minor,
               decision.reason, decision.made.name, decision.made.time, entry.runs,
               entry.revoked_reason, percent, decision.item, decision.refund_month,
               decision.reservation);
    decision.days = read_validity(database, query);
    decision.percent = parse_percent(percent);
    decision.kind = value_named<DecisionKind>(kind);
    entry.revoked = read_signature(query);
    decision.revoked = entry.revoked.has_value();
  }
  return decisions;
}

std::int64_t add_decision(Database& database, const Decision& decision,
                          const std::vector<DecidedRun>& runs) {
  Query(database,
        "INSERT INTO decision VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, ?, ?, '')")
      .with(name_of(decision.kind), decision.payer, decision.month, decision.amount_minor,
            decision.reason, decision.made.name, decision.made.time,
            decision.percent ? std::optional(format_percent(*decision.percent)) : std::nullopt,
            decision.item)
      .run();
  const std::int64_t id = database.sql().getLastInsertRowid();
  if (decision.waives_item()) {
    Query(database, "INSERT INTO decided_item VALUES (?, ?, ?, ?)")
        .run_with(id, decision.reservation, decision.days.from, decision.days.until);
  }
  Query insert(database, "INSERT OR IGNORE INTO decided_run VALUES (?, ?, ?, ?)");
  for (const DecidedRun& run : runs) {
    insert.with(id, run.run_key, run.cluster, run.middle_time).run();
  }
  return id;
}

void revoke_decision(Database& database, std::int64_t id, const std::string& reason,
                     const Signature& signature) {
  Query(database,
        "UPDATE decision SET revoked_by = ?, revoked_at = ?, revoked_reason = ? WHERE id = ?")
      .with(signature.name, signature.time, reason, id)
      .run();
}

void refund_fee(Database& database, std::int64_t id, const std::string& month) {
  Query(database, "UPDATE decision SET refund_month = ? WHERE id = ?").run_with(month, id);
}

void rename_cluster_in_billing(Database& database, const std::string& old_name,
                               const std::string& new_name) {
  for (const std::string table : {"rate", "node_size", "decided_run"}) {
    Query(database, "UPDATE OR REPLACE " + table + " SET cluster = ?2 WHERE cluster = ?1")
        .run_with(old_name, new_name);
  }
  for (const std::string table : {"decided_run", "invoiced_run", "held_run"}) {
    Query(database, "UPDATE " + table + R"(
        SET run_key = substr(run_key, 1, length(run_key) - length(?1)) || ?2
        WHERE substr(run_key, -length(?1)) = ?1)")
        .run_with("/" + old_name, "/" + new_name);
  }
}

}  // namespace jobmeter
