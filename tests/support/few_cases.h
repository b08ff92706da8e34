#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <iostream>

namespace jobmeter {

// For a property that builds whole databases: checks a tenth of RapidCheck's usual 100 cases. For
// more, run with RC_PARAMS=max_success=5000.
template <typename Property>
void check_few_cases(const Property& property) {
  rc::detail::TestParams params = rc::detail::configuration().testParams;
  params.maxSuccess /= 10;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  rc::detail::printResultMessage(result, std::cerr);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>());
}

}  // namespace jobmeter
