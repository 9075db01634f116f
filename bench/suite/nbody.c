// Gravitating bodies, each pair summed directly, on an array of structures. Arguments: the bodies, and the steps.
#include <math.h>

#include "suite.h"

typedef struct {
  double x, y, z, mass;
} Body;

typedef struct {
  double x, y, z;
} Velocity;

void compute(int n, int steps, double dt, Body* body, Velocity* velocity) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < n; i++) {
      double ax = 0, ay = 0, az = 0;
      for (int j = 0; j < n; j++) {
        double dx = body[j].x - body[i].x, dy = body[j].y - body[i].y, dz = body[j].z - body[i].z;
        double square = dx * dx + dy * dy + dz * dz + 0.01;
        double pull = body[j].mass / (square * sqrt(square));
        ax += pull * dx;
        ay += pull * dy;
        az += pull * dz;
      }
      velocity[i].x += dt * ax;
      velocity[i].y += dt * ay;
      velocity[i].z += dt * az;
    }
    for (int i = 0; i < n; i++) {
      body[i].x += dt * velocity[i].x;
      body[i].y += dt * velocity[i].y;
      body[i].z += dt * velocity[i].z;
    }
  }
}

int main(int argc, char** argv) {
  int n = argument_or(argc, argv, 1, BY_SIZE(150, 8192, 65536));
  int steps = argument_or(argc, argv, 2, BY_SIZE(3, 5, 10));
  Body* body = malloc(n * sizeof(Body));
  Velocity* velocity = calloc(n, sizeof(Velocity));
  for (int i = 0; i < n; i++) body[i] = (Body){noise(3L * i), noise(3L * i + 1), noise(3L * i + 2), 1.0 / n};

  double start = seconds();
  compute(n, steps, 0.01, body, velocity);
  double elapsed = seconds() - start;

  double checksum = 0;
  for (int i = 0; i < n; i++) checksum += weight(i) * (fabs(velocity[i].x) + fabs(velocity[i].y) + fabs(velocity[i].z));
  // A square root and a division count as one operation each, though they cost more.
  report(elapsed, checksum, 2.0 * n * (sizeof(Body) + sizeof(Velocity)) * steps, 18.0 * n * n * steps);
  return 0;
}
