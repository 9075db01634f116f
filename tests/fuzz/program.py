"""A whole random program: nests over arrays that may alias, with host accesses and reused memory between them.

It has no undefined behaviour, is both C and C++, and prints every bit of its results.
"""

from dataclasses import dataclass
from random import Random

from expressions import INT, INTEGERS, NARROW, UNSIGNED, Type
from nests import COLUMNS, DOUBLE, LARGEST_M, LARGEST_N, LENGTH, ROWS, Nest, View

SLACK = 64  # a view starts at most this far into its pool
POOL = LENGTH + SLACK

PRELUDE = f"""\
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FILL(array, count, seed) for (int e = 0; e < (count); e++) (array)[e] = (e * 37 + (seed)) % 101
#define HIDDEN_FILL(array, count, seed) _Pragma("clocl skip") FILL(array, count, seed)
#define SHOW(array, count) show(#array, array, (count) * sizeof(array)[0])

struct Cell {{
  unsigned weight;
  short tag, spare;
  double level;
}};
static struct Cell cells[{LENGTH}];
static int order[{LENGTH}], bins[16], grid[{ROWS}][{COLUMNS}];
static unsigned *rows[{ROWS}];
static volatile int zero;

static unsigned mix(unsigned a, unsigned b) {{ return (a ^ a >> 7) * 2654435761u + b; }}

static long clamp(long x, long low, long high) {{
  if (x < low) return low;
  return x > high ? high : x;
}}

static void show(const char *name, const void *data, size_t bytes) {{
  unsigned hash = 1;
#pragma clocl skip
  for (size_t e = 0; e < bytes; e++) hash = mix(hash, ((const unsigned char *)data)[e]);
  printf("%s %08x\\n", name, hash);
}}
"""

SHARED_VIEWS = [
    View("cells[{}].weight", UNSIGNED),
    View("cells[{}].tag", NARROW[2]),
    View("cells[{}].level", DOUBLE),
    View("grid[{}][{}]", INT),
    View("rows[{}][{}]", UNSIGNED),
]


@dataclass(frozen=True)
class Pool:
    name: str
    type: Type
    storage: str  # "static", "stack" or "heap"

    @property
    def allocation(self) -> str:
        return f"({self.type.name} *)malloc({POOL} * sizeof({self.type.name}))"


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        kinds = self.random.sample([*INTEGERS, DOUBLE, DOUBLE], 2)
        storages = ["static", "stack", "heap", "heap"]
        self.pools = [Pool(f"pool{k}", kinds[k % 2], self.random.choice(storages)) for k in range(4)]
        self.functions: list[str] = []
        # Nothing can be put before a loop that a macro hides, so that data has to come back after every nest.
        self.fill = "HIDDEN_FILL" if seed % 7 == 0 else '_Pragma("clocl skip") FILL'

    def sizes(self) -> tuple[str, str]:
        n = self.random.choice([0, 1, *[self.random.randint(8, LARGEST_N) for _ in range(8)]])
        m = self.random.choice([0, 1, *[self.random.randint(2, LARGEST_M) for _ in range(8)]])
        return f"zero + {n}", f"zero + {m}"

    def shared_views(self) -> list[View]:
        return self.random.sample(SHARED_VIEWS, self.random.choice([0, 1, 1, 2]))

    def nest_in_main(self) -> list[str]:
        pools = self.random.sample(self.pools, self.random.randint(2, 3))
        views = [View(pool.name + "[{}]", pool.type) for pool in pools] + self.shared_views()
        return ["{", "int n = {}, m = {};".format(*self.sizes()), *Nest(self.random, views).lines(), "}"]

    def nest_in_function(self) -> list[str]:
        """Is called up to three times, on pointers that sometimes overlap."""
        name = f"nest{len(self.functions)}"
        pools = self.random.sample(self.pools, 3)
        views = [View(f"a{k}[{{}}]", pool.type) for k, pool in enumerate(pools)]
        parameters = ", ".join(f"{pool.type.name} *a{k}" for k, pool in enumerate(pools))
        body = Nest(self.random, views + self.shared_views()).lines()
        self.functions.append("\n".join(["", f"static void {name}({parameters}, int n, int m) {{", *body, "}"]))
        calls = []
        for _ in range(self.random.randint(1, 3)):
            chosen = [self.twin(pool) if self.random.random() < 0.2 else pool for pool in pools]
            pointers = [f"{pool.name} + {self.random.choice([0, 0, 1, 5, 31, SLACK])}" for pool in chosen]
            calls += [f"{name}({', '.join([*pointers, *self.sizes()])});", *self.host_accesses()]
        return calls

    def twin(self, pool: Pool) -> Pool:
        return next(other for other in self.pools if other is not pool and other.type is pool.type)

    def host_access(self) -> str:
        pool = self.random.choice(self.pools)
        name, kind, twin = pool.name, pool.type.name, self.twin(pool)
        at, row, seed = self.random.randrange(24), self.random.randrange(8), self.random.randrange(99)
        accesses = [
            f'printf("%ld\\n", (long){name}[{at}]);',
            f"{name}[{at}] = {seed};",
            f"{{ {kind} *alias = zero ? {twin.name} : {name} + 2; alias[{at}] = alias[{at + 1}]; }}",
            f"memcpy({name} + {at}, {twin.name}, 9 * sizeof({kind}));",
            f"memset({name} + {at}, 0, 5 * sizeof({kind}));",
            f"SHOW({name}, 40);",
            f"cells[{at}].weight += grid[{row}][1] + rows[{row}][1] + bins[{row}];",
            f"cells[{at}] = cells[{at + 1}];",
            f"{{ unsigned *old = rows[{row}]; rows[{row}] = rows[{row + 1}]; rows[{row + 1}] = old; }}",
            f"order[{at}] = {row};",
        ]
        if pool.storage == "heap":
            refill = f"{self.fill}({name}, {POOL}, {seed});"
            accesses += [
                f"SHOW({name}, {POOL}); free({name}); {name} = {pool.allocation};\n{refill}",
                f"{name} = ({kind} *)realloc({name}, {POOL * self.random.choice([1, 9])} * sizeof({kind}));",
            ] * 2
            if twin.storage == "heap":
                accesses += [f"{{ {kind} *old = {name}; {name} = {twin.name}; {twin.name} = old; }}"] * 3
        return self.random.choice(accesses)

    def host_accesses(self) -> list[str]:
        return [self.host_access() for _ in range(self.random.choice([0, 0, 1, 2]))]

    def phase(self) -> list[str]:
        return self.random.choice([self.nest_in_main, self.nest_in_function])() + self.host_accesses()

    def source(self, entry: str) -> str:
        start = [
            f'_Pragma("clocl skip") for (int e = 0; e < {LENGTH}; e++) order[e] = e * 11 % {LENGTH};',
            f'_Pragma("clocl skip") for (int r = 0; r < {ROWS}; r++) {{',
            f"rows[r] = (unsigned *)malloc({COLUMNS} * sizeof(unsigned));",
            f"{self.fill}(rows[r], {COLUMNS}, r);",
            f"{self.fill}(grid[r], {COLUMNS}, 3 * r);",
            "}",
        ]
        finish = [f"SHOW(cells, {LENGTH}); SHOW(bins, 16); SHOW(grid, {ROWS});"]
        finish.append(f'_Pragma("clocl skip") for (int r = 0; r < {ROWS}; r++) SHOW(rows[r], {COLUMNS});')
        statics = []
        for seed, pool in enumerate(self.pools):
            array = f"{pool.type.name} {pool.name}[{POOL}];"
            if pool.storage == "static":
                statics.append(f"static {array}")
            else:
                pointer = f"{pool.type.name} *{pool.name} = {pool.allocation};"
                start.append(array if pool.storage == "stack" else pointer)
            start.append(f"{self.fill}({pool.name}, {POOL}, {seed});")
            finish.append(f"SHOW({pool.name}, {POOL});")
        phases = self.phase() + self.phase()
        if self.random.random() < 0.4:
            phases = ["for (int step = 0; step < zero + 3; step++) {", *phases, "}"]
        main = ["", f"int {entry}(void) {{", *start, *phases, *self.phase(), *finish, "return 0;", "}"]
        return PRELUDE + indented("\n".join([*statics, *self.functions, *main]))


def indented(text: str) -> str:
    lines, depth = [], 0
    for line in text.split("\n"):
        depth -= line.startswith("}")
        lines.append("  " * depth + line)
        depth += line.endswith("{")
    return "\n".join(lines) + "\n"


def generate(seed: int, entry: str = "main") -> str:
    return Generator(seed).source(entry)
