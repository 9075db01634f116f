#include <fmt/core.h>

#include <cstring>

#include "offloader/check/metric.h"
#include "tests/driver/scratch.h"

namespace clocl::check {
namespace {

using testing::HasSubstr;

bool same_text(std::string_view expected, std::string_view actual, Tolerance tolerance = {}) {
  return compare_text(expected, actual, {}, tolerance).same();
}

template <class Number>
std::string bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

TEST(Text, IntegersAreExact) {
  EXPECT_FALSE(same_text("count 1000000000000\n", "count 1000000000001\n"));
  EXPECT_FALSE(same_text("18446744073709551615", "18446744073709551614", {.rtol = 0.5}));
}

TEST(Text, ALastDigitMayDifferByOne) {
  EXPECT_TRUE(same_text("x 0.12 9.99\n", "x 0.13 10.00\n"));
  EXPECT_TRUE(same_text("1.25e+10", "1.26e+10"));
  EXPECT_TRUE(same_text("-0.00", "0.00"));
  EXPECT_FALSE(same_text("x 0.12\n", "x 0.14\n"));
}

TEST(Text, TheToleranceDependsOnThePrecision) {
  EXPECT_TRUE(same_text("1.0000000000000", "1.0000000005000"));
  EXPECT_FALSE(same_text("1.0000000000000", "1.0000500000000"));
  EXPECT_TRUE(same_text("1.0000000000000", "1.0000500000000", {.has_float = true}));
  EXPECT_TRUE(same_text("1.000", "1.090", {.rtol = 0.1}));
  EXPECT_TRUE(same_text("0.000", "0.090", {.atol = 0.1}));
}

TEST(Text, AnArraysLargestElementSetsTheAbsoluteTolerance) {
  std::string rest;
  for (int index = 0; index < 20; ++index) rest += " 1000000.0";
  EXPECT_TRUE(same_text("0.000001" + rest, "0.000500" + rest));
  EXPECT_FALSE(same_text("0.000001" + rest, "0.005000" + rest));
  EXPECT_FALSE(same_text("small 0.000001 large 1000000.0", "small 0.000500 large 1000000.0"));
}

TEST(Text, NoiseInfinityAndNan) {
  EXPECT_TRUE(same_text("error 1.2e-15", "error 7.7e-16"));
  EXPECT_FALSE(same_text("error 1.2e-15", "error 7.7e-06"));
  EXPECT_TRUE(same_text("nan inf", "-nan inf"));
  EXPECT_FALSE(same_text("inf", "-inf"));
  EXPECT_FALSE(same_text("1.0", "nan", {.rtol = 10}));
}

TEST(Text, AMismatchNamesItsLine) {
  EXPECT_EQ(compare_text("a\nsum 5\n", "a\nsum 6\n", {}, {}).mismatch,
            R"(line 2 is "sum 6" where the original has "sum 5")");
  EXPECT_THAT(compare_text("a\nb\n", "a\n", {}, {}).mismatch, HasSubstr("line 2, \"b\", is missing"));
  EXPECT_FALSE(same_text("a\n", "a\nb\n"));
  EXPECT_FALSE(same_text("# #\n", "##\n"));
}

TEST(Text, ATimeIsMaskedButNotTheChecksumBesideIt) {
  const std::string first = "time   1.52 s, sum 42\n";
  const TextMask mask = find_text_mask(first, "time  13.07 s, sum 42\n");
  EXPECT_TRUE(compare_text(first, "time 0.0004 s, sum 42\n", mask, {}).same());
  EXPECT_FALSE(compare_text(first, "time   1.52 s, sum 43\n", mask, {}).same());
}

TEST(Text, LinesThatComeAVaryingNumberOfTimesAreLeftOut) {
  const std::string first = "tick 1\nresult 7\n";
  const TextMask mask = find_text_mask(first, "tick 1\ntick 2\nresult 7\n");
  EXPECT_TRUE(compare_text(first, "result 7\n", mask, {}).same());
  EXPECT_FALSE(compare_text(first, "tick 1\nresult 8\n", mask, {}).same());
}

TEST(Binary, DoublesAfterAHeaderMayRound) {
  std::vector<double> numbers(100);
  for (size_t index = 0; index < numbers.size(); ++index) numbers[index] = 1 + 0.37 * static_cast<double>(index);
  const std::string header("\x01\0\0", 3), expected = header + bytes_of(numbers);
  numbers[40] *= 1 + 1e-12;
  EXPECT_TRUE(compare_binary(expected, header + bytes_of(numbers), {}, {}).same());
  numbers[40] *= 1 + 1e-5;
  EXPECT_FALSE(compare_binary(expected, header + bytes_of(numbers), {}, {}).same());
}

TEST(Binary, IntegersAreExact) {
  std::vector<int32_t> numbers(100, 77);
  const std::string expected = bytes_of(numbers);
  ++numbers[50];
  EXPECT_THAT(compare_binary(expected, bytes_of(numbers), {}, {.has_float = true}).mismatch, HasSubstr("byte 200"));
}

class Checking : public InScratch {
 protected:
  Results results(const std::string& output, const std::map<std::string, std::string>& files = {}, int status = 0) {
    const auto keep = [&](const std::string& text) { return put(std::to_string(++kept_), text); };
    Results run{{.code = status}, {{kStandardOutput, keep(output)}, {kStandardError, keep("")}}};
    for (const auto& [name, text] : files) run.outputs[name] = keep(text);
    return run;
  }

 private:
  int kept_ = 0;
};

TEST_F(Checking, StatusAndFilesCount) {
  const Results first = results("", {{"/run/out", "1"}});
  const Checker checker(first, first, "/run");
  const auto mismatch = [&](const Results& other) { return checker.compare(first, other, {}).mismatch; };
  EXPECT_EQ(mismatch(results("", {{"/run/out", "1"}, {"/var/driver-cache", "x"}})), "");
  EXPECT_THAT(mismatch(results("", {{"/run/out", "1"}}, 3)), HasSubstr("exited with status 3"));
  EXPECT_THAT(mismatch(results("", {{"/run/out", "2"}})), HasSubstr("/run/out: line 1"));
  EXPECT_THAT(mismatch(results("")), HasSubstr("does not write /run/out"));
  EXPECT_THAT(mismatch(results("", {{"/run/out", "1"}, {"/run/more", ""}})), HasSubstr("writes /run/more"));
}

TEST_F(Checking, AProgramThatPrintsOnlyATimeHasNothingCompared) {
  const Results first = results("0.52\n");
  process::Digest digest;
  for (const Coverage& output : Checker(first, results("1.90\n"), "/").survey(first, digest)) {
    EXPECT_FALSE(output.compared) << output.name;
  }
}

TEST_F(Checking, TheMetricIsTheLastMatch) {
  const Results run = results("size 64 MFLOPS: 10.5\r\nsize 64 MFLOPS: 2.5e3\r\ndone\r\n");
  EXPECT_EQ(Metric("MFLOPS").read(run)->value, 2500);
  EXPECT_EQ(Metric(R"(size \d+ MFLOPS: ([0-9.]+))").read(run)->value, 2500);
  EXPECT_EQ(Metric("^[0-9.]+$").read(results("0.25\n"))->value, 0.25);
  EXPECT_FALSE(Metric("done").read(run));
  EXPECT_THROW(Metric("("), std::invalid_argument);
}

}  // namespace
}  // namespace clocl::check
