#pragma once

// The policy as a whole, and its rates, payer rules, prices and decisions.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/billing/charge.h"
#include "reconciler/billing/journal.h"
#include "reconciler/store/database.h"
#include "reconciler/store/signed_rows.h"

namespace jobmeter {

// The settings that SiteTerms is read from.
inline constexpr const char* kYearStartsSetting = "year_starts";
inline constexpr const char* kBillingStartsSetting = "billing_starts";
inline constexpr const char* kIssuerSetting = "issuer";
inline constexpr const char* kTaxSetting = "tax";
inline constexpr const char* kTaxNameSetting = "tax_name";
inline constexpr const char* kPaymentTermsSetting = "payment_terms";
inline constexpr const char* kDueDaysSetting = "due_days";
SiteTerms read_site_terms(const Database& database);

inline constexpr const char* kAccountCodesSetting = "account_codes";  // "tax=2200; revenue=4000"
AccountCodes read_account_codes(const Database& database);

Policy read_policy(const Database& database);
// Reads the policy once, and keeps it as long as `database`. Throws std::logic_error on a database
// that was opened to write, where the copy could go stale: call read_policy() there.
const Policy& policy_of(const Database& database);

// The last closed month, which closes all before it. Empty if there is none.
std::string closed_through(const Database& database);

inline constexpr const char* kCurrencySetting = "currency";
std::optional<Currency> stored_currency(const Database& database);
void store_currency(Database& database, const Currency& currency);
// These two are for a currency that is corrected.
void rename_unit(Database& database, const std::string& old_name, const std::string& new_name);
void restate_decision(Database& database, std::int64_t id, std::int64_t amount_minor);

std::vector<Signed<Rate>> read_rates(const Database& database);
std::int64_t add_rate(Database& database, const Rate& rate, const Signature& signature);
// Without `replaced_by`, the rate that this one had replaced is restored, and its id is returned.
std::optional<std::int64_t> remove_rate(Database& database, std::int64_t id,
                                        const Signature& signature,
                                        std::optional<std::int64_t> replaced_by = std::nullopt);

std::vector<Signed<PayerRule>> read_payer_rules(const Database& database);
std::vector<PayerRule> standing_rules(const Database& database);
std::int64_t add_payer_rule(Database& database, const PayerRule& rule, const Signature& signature);
std::optional<std::int64_t> remove_payer_rule(
    Database& database, std::int64_t id, const Signature& signature,
    std::optional<std::int64_t> replaced_by = std::nullopt);

std::vector<Signed<UnitPrice>> read_unit_prices(const Database& database);
std::int64_t add_unit_price(Database& database, const UnitPrice& price, const Signature& signature);
std::optional<std::int64_t> remove_unit_price(
    Database& database, std::int64_t id, const Signature& signature,
    std::optional<std::int64_t> replaced_by = std::nullopt);

struct DecisionHistory {
  Decision decision;
  std::int64_t runs = 0;
  std::optional<Signature> revoked;
  std::string revoked_reason;
};

std::vector<DecisionHistory> read_decisions(const Database& database);
std::int64_t add_decision(Database& database, const Decision& decision,
                          const std::vector<DecidedRun>& runs);
void revoke_decision(Database& database, std::int64_t id, const std::string& reason,
                     const Signature& signature);
void refund_fee(Database& database, std::int64_t id, const std::string& month);

// Keeps rates, node sizes, decisions and closed invoices with a cluster whose name changes.
void rename_cluster_in_billing(Database& database, const std::string& old_name,
                               const std::string& new_name);

// For the views.
void store_list_prices(Database& database, const Policy& policy);

}  // namespace jobmeter
