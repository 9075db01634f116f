// Code with checks is still a block, and its checks are the block's guards.
#include "offloader/blocks/database.h"
#include "offloader/blocks/finder.h"
#include "offloader/blocks/kernel_interface.h"
#include "tests/compiler/draft.h"

namespace clocl::test {
namespace {

compiler::Block block_in(const Draft& draft) {
  static const auto finder = blocks::finder_for(blocks::patterns_in(CLOCL_BUILD_DIR "/share/clocl/blocks.db"));
  return finder->block_in(draft.source).value_or(compiler::Block{.rejection = "it resembles nothing"});
}

// The reason of the first guard that refuses these inputs, or nothing.
std::string refusal(const compiler::Block& block, const std::vector<int64_t>& inputs) {
  for (const launch::Guard& guard : block.candidate->generate({}, {}).guards) {
    if (launch::evaluate(guard.condition, inputs).value_or(0) == 0) return guard.reason;
  }
  return "";
}

TEST(CheckedBlock, AProductIsGuardedByTheLengthsOfItsArrays) {
  Draft d;
  const Expr n = d.input("n"), na = d.input("na"), nb = d.input("nb"), nc = d.input("nc");
  const auto a = d.array("a"), b = d.array("b"), c = d.array("c");
  d.nest().body = {d.loop(number(0), n, [&](const Expr& i) -> Body {
    return {d.loop(number(0), n, [&](const Expr& j) -> Body {
      return {d.loop(number(0), n, [&](const Expr& k) -> Body {
        return {d.in_bounds(c, i * n + j, nc), d.in_bounds(a, i * n + k, na), d.in_bounds(b, k * n + j, nb),
                ir::store(c, {i * n + j}, d.at(c, {i * n + j}) + d.at(a, {i * n + k}) * d.at(b, {k * n + j}))};
      })};
    })};
  })};
  const compiler::Block block = block_in(d);
  ASSERT_TRUE(block.candidate) << block.rejection;
  EXPECT_EQ(block.name, "gemm");
  EXPECT_EQ(refusal(block, {10, 100, 100, 100}), "");
  EXPECT_EQ(refusal(block, {10, 100, 99, 100}), "`b` is too short");
}

TEST(CheckedBlock, AZeroPivotIsLeftToTheLibrary) {
  Draft d;
  const Expr n = d.input("n"), pitch = d.input("pitch");
  const auto a = d.array("a", Type::F64, {pitch, number(1)});
  d.nest().body = {d.loop(number(0), n, [&](const Expr& k) -> Body {
    return {d.loop(k + number(1), n, [&](const Expr& i) -> Body {
      return {ir::check(differs(d.at(a, {k, k}), ir::real(0)), "it divides by zero"),
              ir::store(a, {i, k}, quotient(d.at(a, {i, k}), d.at(a, {k, k}))),
              d.loop(k + number(1), n, [&](const Expr& j) -> Body {
                return {ir::store(a, {i, j}, d.at(a, {i, j}) - d.at(a, {i, k}) * d.at(a, {k, j}))};
              })};
    })};
  })};
  const compiler::Block block = block_in(d);
  ASSERT_TRUE(block.candidate) << block.rejection;
  EXPECT_EQ(block.name, "lu");
  EXPECT_GE(block.candidate->generate({}, {}).fault_cell, 0);
}

// With `looks_first`, it reads a[-1] before it notices that it has reached the start.
Draft insertion_sort(bool looks_first) {
  Draft d;
  const Expr n = d.input("n"), length = d.input("length"), j = d.local("j", Type::I64), key = d.local("key", Type::F64);
  const auto a = d.array("a");
  d.nest().body = {d.loop(number(1), n, [&](const Expr& i) -> Body {
    Body step = {ir::branch(less(j, number(0)), {ir::exit_block(0)}), d.in_bounds(a, j, length)};
    if (looks_first) std::swap(step[0], step[1]);
    ir::append(step, {ir::branch(ir::unary(Op::Not, less(key, d.at(a, {j}))), {ir::exit_block(0)}),
                      d.in_bounds(a, j + number(1), length), ir::store(a, {j + number(1)}, d.at(a, {j})),
                      ir::assign(j->id, j - number(1))});
    return {d.in_bounds(a, i, length),
            ir::assign(key->id, d.at(a, {i})),
            ir::assign(j->id, i - number(1)),
            ir::block(0, {ir::while_loop(ir::boolean(true), step)}),
            d.in_bounds(a, j + number(1), length),
            ir::store(a, {j + number(1)}, key)};
  })};
  return d;
}

TEST(CheckedBlock, TestsShowHowFarTheIndicesOfASortGet) {
  const compiler::Block block = block_in(insertion_sort(false));
  ASSERT_TRUE(block.candidate) << block.rejection;
  EXPECT_EQ(block.name, "sort");
  EXPECT_EQ(refusal(block, {100, 100}), "");
  EXPECT_EQ(refusal(block, {100, 99}), "`a` is too short");
}

TEST(CheckedBlock, ALengthMayStandOnEitherSideOfItsCheck) {
  Draft d = insertion_sort(false);
  const Expr spare = d.input("spare");
  ir::edit_statements(d.nest().body, [&](ir::Stmt& stmt) {
    if (stmt.kind != ir::Stmt::Kind::While) return;
    const Expr j = stmt.body[0].value->operands[0];
    stmt.body.insert(stmt.body.begin(), ir::check(less(number(0), spare - j), "too few to spare"));
  });
  const compiler::Block block = block_in(d);
  ASSERT_TRUE(block.candidate) << block.rejection;
  EXPECT_EQ(refusal(block, {100, 100, 99}), "");
  EXPECT_EQ(refusal(block, {100, 100, 98}), "too few to spare");
}

TEST(CheckedBlock, AnIndexThatCouldCountFromTheEndDoesNot) {
  Draft d = insertion_sort(false);
  const Expr length = ir::value_of(d.nest(), 1);
  ir::edit_statements(d.nest().body, [&](ir::Stmt& stmt) {
    for (Expr& index : stmt.indices) index = ir::select(less(index, number(0)), index + length, index);
  });
  const compiler::Block block = block_in(d);
  ASSERT_TRUE(block.candidate) << block.rejection;
  EXPECT_EQ(refusal(block, {100, 100}), "");
}

TEST(CheckedBlock, CodeThatCanFailItsCheckIsNoBlock) {
  const compiler::Block block = block_in(insertion_sort(true));
  EXPECT_FALSE(block.candidate);
  EXPECT_THAT(block.rejection, testing::HasSubstr("`a` is too short"));
}

TEST(OwnKernels, MessagesNameTheUsersLinesEvenIfTheCompilerIgnoresLineDirectives) {
  blocks::Pattern pattern;
  pattern.kernel_file = "mine.cl";
  pattern.kernels = "first\nsecond";
  const auto last = std::ranges::count(blocks::kernel_source(pattern, ir::Type::F32), '\n') + 1;
  EXPECT_EQ(blocks::with_users_lines("<kernel>:" + std::to_string(last) + ":7: error\n<kernel>:2:1: note", pattern),
            "mine.cl:2:7: error\n<kernel>:2:1: note");
}

}  // namespace
}  // namespace clocl::test
