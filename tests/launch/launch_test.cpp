#include <gmock/gmock.h>

#include <cmath>

#include "offloader/launch/placement.h"
#include "offloader/launch/statistics.h"

namespace clocl::launch {
namespace {

using Op = Formula::Op;

std::optional<int64_t> result_of(Op op, int64_t a, int64_t b) {
  return evaluate({op, 0, {Formula::constant(a), Formula::slot(0)}}, std::array{b});
}

TEST(Formula, DividesBothWays) {
  EXPECT_EQ(result_of(Op::Div, -7, 2), -3);
  EXPECT_EQ(result_of(Op::Rem, -7, 2), -1);
  EXPECT_EQ(result_of(Op::FloorDiv, -7, 2), -4);
  EXPECT_EQ(result_of(Op::FloorMod, -7, 2), 1);
  EXPECT_EQ(result_of(Op::FloorMod, 7, -2), -1);
  EXPECT_EQ(result_of(Op::FloorDiv, -8, 2), -4);
}

TEST(Formula, HasNoValueWhereArithmeticHasNone) {
  EXPECT_EQ(result_of(Op::Add, INT64_MAX, 1), std::nullopt);
  EXPECT_EQ(result_of(Op::Mul, INT64_MAX / 2, 3), std::nullopt);
  EXPECT_EQ(result_of(Op::Div, 1, 0), std::nullopt);
  EXPECT_EQ(result_of(Op::Rem, INT64_MIN, -1), std::nullopt);
  EXPECT_EQ(evaluate(Formula::slot(3), {}), std::nullopt);
  EXPECT_EQ(evaluate({Op::Select, 0, {Formula::constant(0), Formula::slot(3), Formula::constant(5)}}, {}), 5);
}

TEST(Formula, ShiftsAndMasksInTwosComplement) {
  EXPECT_EQ(result_of(Op::Shl, -3, 4), -48);
  EXPECT_EQ(result_of(Op::Shl, -1, 63), INT64_MIN);
  EXPECT_EQ(result_of(Op::Shl, 1, 63), std::nullopt);
  EXPECT_EQ(result_of(Op::Shl, 0, 64), std::nullopt);
  EXPECT_EQ(result_of(Op::Shr, -7, 1), -4);
  EXPECT_EQ(result_of(Op::Shr, 7, -1), std::nullopt);
  EXPECT_EQ(result_of(Op::BitAnd, -2, 7), 6);
  EXPECT_EQ(result_of(Op::BitOr, 12, 10), 14);
  EXPECT_EQ(result_of(Op::BitXor, -1, 5), -6);
}

TEST(PlacementJson, KeepsEveryOperator) {
  Placement placement;
  std::vector<Formula>& formulas = placement.nests["a"].routine.scratch;
  for (auto op = static_cast<int>(Op::Add); op < static_cast<int>(Op::Select); ++op) {
    formulas.push_back({static_cast<Op>(op), 0, {Formula::constant(1), Formula::constant(2)}});
  }
  EXPECT_EQ(placement_from_json(to_json(placement)).nests.at("a").routine.scratch, formulas);
}

constexpr const char* kPlacementText = R"({
 "version": 1,
 "nests": {
  "scale_1": {
   "device": "type = gpu",
   "source_file": "scale_1.cl",
   "routine": {
    "inputs": [{"name":"n"},{"name":"s","type":"f64","output":true}],
    "arrays": [{"name":"a","touched":{"last":["-","$0",1]},"exact":true,"writes":true}],
    "state_cells": 2,
    "steps": [{"kernel":"k","arguments":[{"kind":"array"},{"kind":"state"}],"groups":["$0"],"group_size":[64]}]
   }
  }
 }
}
)";

TEST(PlacementJson, ReadsAndWritesTheSameText) {
  const Placement placement = placement_from_json(kPlacementText);
  const Routine& routine = placement.nests.at("scale_1").routine;
  EXPECT_EQ(evaluate(routine.arrays.at(0).touched->last, std::array{int64_t{10}}), 9);
  EXPECT_FALSE(routine.arrays[0].written);
  EXPECT_EQ(to_json(placement), kPlacementText);
}

TEST(PlacementJson, SaysWhatIsWrong) {
  const auto complaint = [](const std::string& from, const std::string& to) -> std::string {
    std::string text = kPlacementText;
    try {
      placement_from_json(text.replace(text.find(from), from.size(), to));
    } catch (const FormatError& error) {
      return error.what();
    }
    return "accepted";
  };
  using testing::HasSubstr;
  EXPECT_THAT(complaint("1,", "2,"), HasSubstr("another version"));
  EXPECT_THAT(complaint("\"nests\":", ""), HasSubstr("line 3"));
  EXPECT_EQ(complaint("$0", "$2"), "nest scale_1: slot 2 does not exist");
  EXPECT_EQ(complaint("\"array\"", "\"array\",\"index\":-1"), "nest scale_1: array -1 does not exist");
  EXPECT_EQ(complaint("\"state_cells\": 2,", ""), "nest scale_1: state cell 0 does not exist");
  EXPECT_EQ(complaint("f64", "f16"), "unknown name `f16`");
  EXPECT_EQ(complaint(",1]", "]"), "wrong number of operands");
  EXPECT_EQ(complaint("[64]", "[-64]"), "expected an integer within range");
  EXPECT_THAT(complaint("[64]", "[64,1]"), HasSubstr("one to three dimensions"));
  EXPECT_THAT(complaint("[64]", std::string(100000, '[')), HasSubstr("levels deep"));
}

TEST(StatisticsJson, SurvivesInfinityAndBytesThatAreNotUtf8) {
  Statistics statistics{.device_error = "caf\xe9", .bytes_to_host = int64_t{1} << 40};
  statistics.nests["a"] = {.fallbacks = {{"`x` and `y` overlap", 3}}, .largest_error = INFINITY};
  const Statistics read = statistics_from_json(to_json(statistics));
  EXPECT_THAT(read.device_error, testing::StartsWith("caf"));
  EXPECT_EQ(read.bytes_to_host, statistics.bytes_to_host);
  EXPECT_EQ(read.nests.at("a").fallbacks, statistics.nests["a"].fallbacks);
  EXPECT_GT(read.nests.at("a").largest_error, 1e300);
}

}  // namespace
}  // namespace clocl::launch
