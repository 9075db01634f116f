// Gravity between all pairs of bodies: an ordinary sequential program, which `make demo` offloads.
//   nbody [BODIES [STEPS]]
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  float x, y, z;
  float vx, vy, vz;
  float mass;
} Body;

static const float kTimeStep = 0.001f;
static const float kSoftening = 0.01f;

static void accelerate(Body* bodies, int count) {
  for (int i = 0; i < count; i++) {
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < count; j++) {
      float dx = bodies[j].x - bodies[i].x;
      float dy = bodies[j].y - bodies[i].y;
      float dz = bodies[j].z - bodies[i].z;
      float squared = dx * dx + dy * dy + dz * dz + kSoftening;
      float pull = bodies[j].mass / (squared * sqrtf(squared));
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    bodies[i].vx += kTimeStep * ax;
    bodies[i].vy += kTimeStep * ay;
    bodies[i].vz += kTimeStep * az;
  }
}

static void move(Body* bodies, int count) {
  for (int i = 0; i < count; i++) {
    bodies[i].x += kTimeStep * bodies[i].vx;
    bodies[i].y += kTimeStep * bodies[i].vy;
    bodies[i].z += kTimeStep * bodies[i].vz;
  }
}

static float random_coordinate(void) { return (float)(rand() % 20001) / 10000.0f - 1.0f; }

int main(int argc, char** argv) {
  int count = argc > 1 ? atoi(argv[1]) : 8192;
  int steps = argc > 2 ? atoi(argv[2]) : 20;
  Body* bodies = count > 0 ? calloc((size_t)count, sizeof *bodies) : NULL;
  if (bodies == NULL) {
    fprintf(stderr, "usage: nbody [BODIES [STEPS]]\n");
    return 2;
  }
  for (int i = 0; i < count; i++) {
    bodies[i].x = random_coordinate();
    bodies[i].y = random_coordinate();
    bodies[i].z = random_coordinate();
    bodies[i].mass = 1.0f / (float)count;
  }

  for (int step = 0; step < steps; step++) {
    accelerate(bodies, count);
    move(bodies, count);
  }

  double energy = 0;
  for (int i = 0; i < count; i++) {
    const Body* body = &bodies[i];
    energy += 0.5 * body->mass * (body->vx * body->vx + body->vy * body->vy + body->vz * body->vz);
  }
  printf("%d bodies after %d steps: kinetic energy %.6e\n", count, steps, energy);
  free(bodies);
  return 0;
}
