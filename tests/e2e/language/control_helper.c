double gain = 3;
static const double weights[3] = {1, 2, 4};

double amplified(double x) {
  double sum = 0;
  for (int k = 0; k < 3; k++) sum += weights[k] * x;
  return gain * sum;
}
