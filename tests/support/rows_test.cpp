// Arrays behind tables of pointers.
#include <numeric>

#include "tests/support/harness.h"

namespace clocl::test {
namespace {

constexpr int64_t kRows = 50;
constexpr int64_t kColumns = 64;
constexpr int64_t kMatrixBytes = kRows * kColumns * 8;

// Row i holds i, i + 1 and so on.
template <class Allocate>
std::vector<double*> matrix(Allocate allocate_row) {
  std::vector<double*> rows(kRows);
  for (int64_t i = 0; i < kRows; ++i) {
    rows[i] = allocate_row(i);
    std::iota(rows[i], rows[i] + kColumns, static_cast<double>(i));
  }
  return rows;
}

std::vector<double*> separate_rows() {
  return matrix([](int64_t /*row*/) { return new double[kColumns]; });
}

void expect_matrix(const std::vector<double*>& rows, double offset, int64_t lo = 0, int64_t hi = kRows) {
  for (int64_t i = lo; i < hi; ++i) {
    clocl_object(rows[i], CLOCL_READ);
    EXPECT_TRUE(is_ramp(rows[i], offset + static_cast<double>(i), kColumns)) << "in row " << i;
  }
}

TEST(Rows, EquallySpacedRowsOfOneObjectStayResident) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double> first(kRows * kColumns);
    std::vector<double> second(kRows * kColumns);
    std::vector<double*> a = matrix([&](int64_t i) { return &first[i * kColumns]; });
    std::vector<double*> b = matrix([&](int64_t i) { return &second[(kRows - 1 - i) * kColumns]; });
    for (int step = 0; step < 10; ++step, a.swap(b)) EXPECT_TRUE(shift_rows(b.data(), a.data(), 0, kRows, kColumns));
    EXPECT_TRUE(bump(first.data(), kRows * kColumns));
    expect_matrix(a, 11);
  });
  EXPECT_EQ(outcome.statistics.bytes_to_device, 2 * kMatrixBytes);
}

TEST(Rows, SeparateRowsStayPackedWhicheverPartIsUsed) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double*> a = separate_rows();
    std::vector<double*> b = separate_rows();
    for (int step = 0; step < 10; ++step) {
      EXPECT_TRUE(shift_rows(b.data(), a.data(), 1, kRows, kColumns));
      EXPECT_TRUE(shift_rows(a.data(), b.data(), 0, kRows - 1, kColumns));
    }
    EXPECT_TRUE(bump(a[0], kColumns));
    for (double* row : b) delete[] row;
    expect_matrix(a, 2, 0, 1);
    expect_matrix(a, 20, 1, kRows - 1);
    expect_matrix(a, 0, kRows - 1, kRows);
  });
  EXPECT_EQ(outcome.statistics.bytes_to_device, 2 * kMatrixBytes);
  EXPECT_EQ(outcome.statistics.bytes_to_host, kMatrixBytes - kColumns * 8);
}

TEST(Rows, SwappedAndReplacedRowsArePackedAgain) {
  for (const char* zero_copy : {"0", "1"}) {
    Offloaded{.environment = {{"CLOCL_OFFLOAD_ZERO_COPY", zero_copy}}}.run([] {
      std::vector<double*> a = separate_rows();
      std::vector<double*> b = separate_rows();
      EXPECT_TRUE(shift_rows(b.data(), a.data(), 0, kRows, kColumns));
      std::swap(b[3], b[30]);
      delete[] a[7];
      a[7] = new double[2 * kColumns];
      EXPECT_TRUE(shift_rows(a.data(), b.data(), 0, kRows, kColumns));
      std::swap(a[3], a[30]);
      expect_matrix(a, 2);
    });
  }
}

// Each change comes after enough runs for the library to have remembered both tables.
TEST(Rows, ChangesBetweenTimeStepsAreSeen) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double*> a = separate_rows();
    std::vector<double*> b = separate_rows();
    const auto two_steps = [&](int64_t hi) {
      return shift_rows(b.data(), a.data(), 0, hi, kColumns) && shift_rows(a.data(), b.data(), 0, hi, kColumns);
    };
    EXPECT_TRUE(two_steps(kRows) && two_steps(kRows));
    EXPECT_TRUE(two_steps(10));
    expect_matrix(a, 6, 0, 10);
    expect_matrix(a, 4, 10, kRows);

    std::swap(b[3], b[4]);
    EXPECT_TRUE(two_steps(10) && two_steps(10));
    expect_matrix(b, 9, 0, 10);

    delete[] a[7];
    a[7] = new double[kColumns];  // as a rule at the same address
    std::iota(a[7], a[7] + kColumns, 100.0);
    EXPECT_TRUE(two_steps(10) && two_steps(10));
    expect_matrix(a, 97, 7, 8);

    shift_rows(a.data(), a.data(), 0, 10, kColumns);
    EXPECT_TRUE(two_steps(10));
    b[5] = a[6];
    shift_rows(b.data(), a.data(), 0, 10, kColumns);
  });
  EXPECT_THAT(outcome["rows"], fell_back("`dst` and `src` overlap", 2));
}

TEST(Rows, ProbedScalarInARememberedRowIsSeen) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double*> a = separate_rows();
    std::vector<double*> b = separate_rows();
    const auto runs = [&](const double* scalar) {
      static clocl_site site{"rows"};
      std::vector<clocl_value> values{{0}, {kRows}, {kColumns}};
      const std::vector<const volatile void*> addresses{b.data(), a.data()};
      return clocl_begin(&site) && clocl_probe(scalar, sizeof *scalar, 0) &&
             clocl_run(&site, values.data(), addresses.data());
    };
    EXPECT_TRUE(runs(a[9]) && runs(a[9]));
    EXPECT_FALSE(runs(b[9]));
  });
  EXPECT_THAT(outcome["rows"], fell_back("`dst` overlaps a variable that the loop uses"));
}

TEST(Rows, ScatteredOrUnknownRowsAreCopiedEachTime) {
  for (const int flags : {0, static_cast<int>(CLOCL_COPY_BACK)}) {
    Offloaded{.flags = flags}.run([] {
      std::vector<double> block(kRows * kColumns);
      std::vector<double*> a = matrix([&](int64_t i) { return &block[i * 7 % kRows * kColumns]; });
      std::vector<double*> b = matrix([](int64_t /*row*/) { return mapped_ramp(kColumns); });
      EXPECT_TRUE(bump(block.data(), kRows * kColumns));
      EXPECT_TRUE(shift_rows(b.data(), a.data(), 0, kRows, kColumns));
      EXPECT_TRUE(shift_rows(a.data(), b.data(), 0, kRows, kColumns));
      EXPECT_TRUE(bump(block.data(), kRows * kColumns));
      expect_matrix(a, 4);
    });
  }
}

TEST(Rows, SharedRowsFallBackOnlyWhenWritten) {
  const Outcome outcome = Offloaded().run([] {
    std::vector<double*> a = separate_rows();
    std::vector<double*> b = separate_rows();
    a[40] = a[2];
    EXPECT_TRUE(shift_rows(b.data(), a.data(), 0, kRows, kColumns));
    shift_rows(a.data(), b.data(), 0, kRows, kColumns);
    EXPECT_TRUE(is_ramp(b[40], 3, kColumns));
    a[40] = b[9];
    shift_rows(a.data(), b.data(), 0, kRows, kColumns);
  });
  EXPECT_THAT(outcome["rows"].fallbacks, testing::ElementsAre(testing::Pair("`dst` and `src` overlap", 1),
                                                              testing::Pair("rows of `dst` overlap", 1)));
}

}  // namespace
}  // namespace clocl::test
