// Classes, templates and lambdas.
#include <vector>

#include "data.h"

struct Vec {
  double x = 0, y = 0;
  Vec() = default;
  Vec(double x, double y) : x(x), y(y) {}
  Vec operator+(const Vec& other) const { return {x + other.x, y + other.y}; }
  Vec operator*(double factor) const { return Vec(x * factor, y * factor); }
  Vec& operator+=(const Vec& other) {
    x += other.x;
    y += other.y;
    return *this;
  }
};

class Shape {
 public:
  explicit Shape(int cols) : cols_(cols) {}
  int cols() const { return cols_; }

 private:
  int cols_;
};

template <class T>
class Matrix : public Shape {
 public:
  Matrix(int rows, int cols) : Shape(cols), rows_(rows), cells_(rows * cols) {}
  T& operator()(int row, int col) { return cells_[row * cols() + col]; }
  void add_diagonal(T value);
  void print(const char* name) const { show(name, cells_.data(), cells_.size() * sizeof(T)); }

 private:
  int rows_;
  std::vector<T> cells_;
};

template <class T>
void Matrix<T>::add_diagonal(T value) {
  for (int i = 0; i < rows_; i++) (*this)(i, i % cols()) += value / 2; /* device member of a template */
}

template <class T>
const T& larger(const T& a, const T& b) {
  if (a < b) return b;
  return a;
}

template <class Function>
double twice(Function function, double x) {
  return function(function(x));
}

struct Source {
  virtual double at(int i) const { return i; }
  virtual ~Source() = default;
};
struct Squares : Source {
  double at(int i) const override { return i * i; }
};

enum class Side { Left, Right };

static void sample(const Source& source, double* to) {
  for (int i = 0; i < N; i++) to[i] = source.at(i); /* host virtual */
}

int main() {
  double a[N];
  sample(Squares(), a);
  Matrix<double> reals(N, M);
  Matrix<int> integers(M, M);
  const double step = a[2];
  double shift = 1;
  auto moved = [step, &shift](double x) { return x * step + shift; };
  shift = 3;
  for (int i = 0; i < N; i++) /* device private members and lambdas */
    for (int j = 0; j < reals.cols(); j++)
      reals(i, j) = larger(moved(a[i]), twice([&, j](double x) { return x + j * i; }, 9));
  reals.add_diagonal(5);
  integers.add_diagonal(5);
  reals.print("reals");
  integers.print("integers");

  std::vector<Vec> points(N);
  Vec centre(1, 1);
  Side side = Side::Left;
  for (int i = 0; i < N; i++) { /* device operators */
    Vec p;
    p += Vec(a[i], i) * 2 + points[i];
    points[i] = i % 2 ? p : p * -1;
    centre += p;
    side = p.x > p.y ? Side::Right : Side::Left;
  }
  show("points", points.data(), N * sizeof(Vec));
  printf("%g %g %d\n", centre.x, centre.y, static_cast<int>(side));

  [&] {
    for (double& value : a) value += shift; /* device inside a lambda */
  }();
  show("a", a, sizeof a);
}
