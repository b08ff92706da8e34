#include "reconciler/output/html.h"

#include <gtest/gtest.h>

#include <type_traits>

#include "reconciler/output/charts.h"

namespace jobmeter {
namespace {

static_assert(!std::is_convertible_v<std::string, Markup<0>>);

TEST(Html, TextIsEscapedHoweverItComesIn) {
  const std::string name = "<b a=\"1\">'&";
  const std::string escaped = "&#60;b a=&#34;1&#34;&#62;&#39;&#38;";
  EXPECT_EQ(html("<p title=\"{}\">{}</p>", name, name.c_str()).str(),
            "<p title=\"" + escaped + "\">" + escaped + "</p>");
  EXPECT_EQ((html("<br>") + name).str(), "<br>" + escaped);
  EXPECT_EQ(html_sentence("type `<x>`").str(), "type <code>&#60;x&#62;</code>");
}

TEST(Html, HtmlIsNotEscapedTwiceAndAValueIsNeverAHole) {
  EXPECT_EQ(html("<p>{} {}</p>", html("<b>{}</b>", "{}&"), 7).str(), "<p><b>{}&#38;</b> 7</p>");
}

TEST(Html, ABarStaysWithinItsTrack) {
  const std::vector<Series> series = {{"", "a"}, {"", "b"}, {"", "c"}};
  EXPECT_EQ(gauge(series, {3, -1, 20}, 8).str(),
            R"(<span class="gauge"><i class="a p37 t5"></i><i class="c p100 t0"></i></span>)");
}

}  // namespace
}  // namespace jobmeter
