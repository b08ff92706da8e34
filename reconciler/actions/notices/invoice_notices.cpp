#include <fmt/format.h>

#include <sstream>

#include "reconciler/actions/notices/kinds.h"
#include "reconciler/answers/invoices.h"
#include "reconciler/billing/payer_details.h"
#include "reconciler/output/invoice_writers.h"
#include "reconciler/store/invoice_numbers.h"

namespace jobmeter {
namespace {

NoticeBody write_invoice_notice(const Invoice& invoice, const InvoiceSetting& setting,
                                const std::vector<std::string>& replaced) {
  const Currency& currency = setting.policy.currency;
  const std::int64_t due_minor = invoice.due_minor();
  const std::string amount = amount_in_words(
      cost_of_minor(due_minor, currency.decimals).magnitude(), currency.code, currency);
  const std::string due_date = setting.due_date(invoice);
  const std::string title =
      fmt::format("{} of {} for {}", invoice_title(invoice), invoice.month, invoice.payer);
  std::ostringstream page;
  write_invoices(page, "html", setting, {invoice}, nullptr);
  NoticeBody body{
      .subject = fmt::format(
          "{}: {}", title,
          due_minor == 0 ? "nothing to pay" : amount + (due_minor < 0 ? " in your favour" : "")),
      .page = fmt::format("/payers/{}?invoice={}", url_encoded(invoice.payer), invoice.month),
      .command = fmt::format("jobmeter invoice --month {} --payer {} --detail", invoice.month,
                             shell_word(invoice.payer)),
      .facts = {{"payer", invoice.payer},
                {"month", invoice.month},
                {"reference", invoice.reference},
                {"due_minor", due_minor},
                {"currency", currency.code},
                {"due_date", due_date.empty() ? nullptr : nlohmann::json(due_date)}},
      .attachment = Attachment{
          plain_file_name(fmt::format("invoice-{}-{}", invoice.month,
                                      invoice.number ? invoice.reference : invoice.payer)),
          page.str()}};
  std::string text = title + " is attached. ";
  if (due_minor > 0) {
    text +=
        fmt::format("Please pay {}{}{}.", amount,
                    invoice.tax_minor != 0 ? fmt::format(" ({} included)", invoice.tax_name) : "",
                    due_date.empty() ? "" : " by " + due_date);
  } else {
    text += due_minor == 0 ? "There is nothing to pay. It shows what was used."
                           : fmt::format("It comes to {} in your favour.", amount);
  }
  if (!invoice.order_number.empty())
    text += fmt::format(" Your order is {}.", invoice.order_number);
  if (!replaced.empty())
    text += fmt::format(" It takes the place of invoice {}, which is void.",
                        fmt::join(replaced, " and "));
  body.text.paragraph(text);
  if (due_minor > 0) body.text.lines(address_lines(invoice.payment_terms));
  return body;
}

}  // namespace

void offer_invoices(Outbox& outbox, const NoticeRule& rule) {
  const Database& database = outbox.database();
  const Policy& policy = outbox.policy();
  for (const std::string& name : invoiced_months(database)) {
    const auto closed = closing_of(name, policy);
    if (!closed || name < rule.from_month) continue;
    const MonthInvoices month = invoices_of(database, policy, name, std::nullopt);
    std::optional<InvoiceSetting> setting;  // Made only if needed, as that reads every run.
    for (const Invoice& invoice : month.invoices) {
      if (!has_anything_on_it(invoice)) continue;
      // Today's address, so that a wrong one can be mended after the closing.
      const NoticeHead head{{.payer = invoice.payer},
                            {fmt::format("invoice {} of {}", invoice.number.value_or(0), name)},
                            nearest_managers(policy.payers, invoice.payer, outbox.now()),
                            mail_addresses_in(policy.payers.detail(RuleKind::kBillingEmail,
                                                                   invoice.payer, outbox.now()))};
      outbox.offer(rule, head, [&] {
        if (!setting) {
          setting.emplace(InvoiceSetting{.policy = policy,
                                         .calendar = database.calendar(),
                                         .month = name,
                                         .closed = closed,
                                         .annexes = annexes_of(database, policy, month)});
        }
        return write_invoice_notice(invoice, *setting,
                                    void_references_of(database, name, invoice.payer));
      });
    }
  }
}

}  // namespace jobmeter
