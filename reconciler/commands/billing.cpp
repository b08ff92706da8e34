#include "reconciler/commands/billing.h"

namespace jobmeter {

std::vector<Command> billing_commands() {
  std::vector<Command> all;
  for (const auto& family : {rate_commands(),
                             payer_commands(),
                             node_size_commands(),
                             {invoice_command()},
                             decision_commands(),
                             {close_command()}}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

}  // namespace jobmeter
