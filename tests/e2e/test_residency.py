"""Data stays on the device, and comes back whenever the host needs it.

Every run copies (CLOCL_OFFLOAD_ZERO_COPY=0), so a missing notice gives a wrong answer even on a CPU device. A program
holds several cases and runs the one that its first argument names, for as many steps as its second says. All use the
same few kernels.
"""

import os
import subprocess

import pytest

COPYING = {"CLOCL_OFFLOAD_ZERO_COPY": "0"}
ARRAY_BYTES = 4096 * 8

PRELUDE = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define N 4096
#define KEEP _Pragma("clocl skip")
static int steps;

static void advance(long *a) {
    for (int i = 0; i < N; i++) a[i] = (a[i] * 3 + i) % 1000003; /* the kernel */
}

/* For calls that no notice can follow. It then brings its data home, which must not hide faults in other cases. */
static void advance_elsewhere(long *a) { advance(a); }

static long *fresh(void) { return (long *)calloc(N, sizeof(long)); }

static long digest(const long *a) {
    long sum = 0;
    KEEP for (int i = 0; i < N; i++) sum = (sum * 31 + a[i]) % 1000003;
    return sum;
}

static void show(const long *a) { printf("%ld\\n", digest(a)); }
"""


def program_of(cases, prelude=PRELUDE):
    functions = "".join(f"static void case_{name}(void) {{{body}}}\n" for name, body in cases.items())
    choices = "".join(f'    if (!strcmp(argv[1], "{name}")) case_{name}();\n' for name in cases)
    return f"{prelude}{functions}int main(int argc, char **argv) {{\n    steps = atoi(argv[2]);\n{choices}}}\n"


def copies(run):
    """How many times a whole array, or most of one, crossed between host and device."""
    return sum(event["args"]["bytes"] > ARRAY_BYTES // 2 for event in run.transfers)


def check(program, case, steps=6, env=None):
    return program.check(case, steps, on_device=["/* the kernel */"], env={**COPYING, **(env or {})})


def assert_stays(program, case):
    short, long = check(program, case, 3), check(program, case, 12)
    assert len(long.kernels) > len(short.kernels)
    assert 0 < copies(short) == copies(long)


# The time loops of these move no array.
C_STAYING = {
    "heap": """
        long *a = fresh();
        KEEP for (int t = 0; t < steps; t++) advance(a);
        show(a);
    """,
    "global": """
        KEEP for (int t = 0; t < steps; t++) advance(global_array);
        show(global_array);
    """,
    "static_local": """
        static long a[N];
        KEEP for (int t = 0; t < steps; t++) advance(a);
        show(a);
    """,
    "stack": """
        long a[N] = {1};
        KEEP for (int t = 0; t < steps; t++) advance(a);
        show(a);
    """,
    "variable_length": """
        long a[N + steps / 100];
        memset(a, 0, sizeof a);
        KEEP for (int t = 0; t < steps; t++) advance(a);
        show(a);
    """,
    "swap_in_struct": """
        struct pair p = {fresh(), fresh(), steps}, *q = &p;
        KEEP for (int t = 0; t < q->count; t++) { advance(q->now); swap(q); }
        show(p.now); show(p.next);
    """,
    "one_element": """
        long *a = fresh();
        KEEP for (int t = 0; t < steps; t++) { advance(a); a[t + 1] += a[t] + 7; }
        show(a);
    """,
    "host_loop_on_another_array": """
        long *a = fresh(), *b = fresh(), *cell;
        KEEP for (int t = 0; t < steps; t++) {
            advance(a);
            KEEP for (int i = 1; i < N; i++) { cell = b + i; bump(cell, cell[-1] + t); }
        }
        show(a); show(b);
    """,
    "host_loop_on_rows": """
        long *a = fresh(), **rows = malloc(3 * sizeof *rows);
        KEEP for (int r = 0; r < 3; r++) rows[r] = fresh();
        KEEP for (int t = 0; t < steps; t++) {
            advance(a);
            KEEP for (int r = 0; r < 3; r++) rows[r][t] += r + t;
        }
        show(a); show(rows[2]);
    """,
    "rare_output": """
        long *a = fresh();
        KEEP for (int t = 0; t < steps; t++) { advance(a); show_if_second(a, t); }
    """,
    "logging": """
        long *a = fresh();
        KEEP for (int t = 0; t < steps; t++) { advance(a); note("%s %d %ld\\n", "step", t, a[3]); fflush(stdout); }
        show(a);
    """,
    "result_stored": """
        long *a = fresh(), *b = fresh();
        KEEP for (int t = 0; t < steps; t++) b[t] = advanced(a) + a[5];
        show(a); show(b);
    """,
    "launch_in_condition": """
        long *a = fresh();
        int t = 0;
        KEEP while (advanced(a), a[1] > 0 && ++t < steps) printf("%d\\n", t);
        show(a);
    """,
    "launch_in_macro": """
        long *a = fresh();
        KEEP for (int t = 0; t < steps; t++) THEN_PRINT(advance(a), a[9]);
        show(a);
    """,
    "header_in_macro": """
        struct pair p = {fresh(), NULL, steps}, *q = &p;
        KEEP REPEAT(t, q->count) advance(q->now);
        show(p.now);
    """,
    "function_pointer": """
        void (*volatile step)(long *) = advance;
        long *a = fresh();
        KEEP for (int t = 0; t < steps; t++) step(a);
        show(a);
    """,
    "recursion": """
        long *a = fresh();
        descend(a, steps);
        show(a);
    """,
}

# The host gets at the data in some way that is easy to miss.
C_TRAPS = {
    "alias_in_global": """
        long *a = fresh();
        saved = a + 100;
        KEEP for (int t = 0; t < steps; t++) { advance(a); KEEP for (int k = 0; k < 3; k++) poke_saved(k); }
        show(a);
    """,
    "pointer_changed_in_host_loop": """
        struct pair p = {fresh(), fresh()};
        advance(p.now); advance(p.next); advance(p.next);
        KEEP for (int k = 0; k < 4; k++) { bump(p.now + k, 1); swap(&p); }
        advance(p.next);
        show(p.now); show(p.next);
    """,
    "null_until_tested": """
        long *a = fresh();
        struct pair *absent = steps > 100 ? calloc(1, sizeof *absent) : NULL;
        advance(a);
        KEEP for (int k = 0; k < 4; k++) if (absent) absent->now[k]++;
        show(a);
    """,
    "rows": """
        long *rows[3] = {fresh(), fresh(), fresh()}, **table = malloc(sizeof rows), ***outer = malloc(sizeof *outer);
        memcpy(table, rows, sizeof rows);
        *outer = table;
        advance(rows[1]);
        KEEP for (int r = 0; r < 3; r++) rows[r][r] += 5;
        advance(rows[2]);
        KEEP for (int r = 0; r < 3; r++) table[r][r] += 5;
        advance(rows[2]);
        KEEP for (int r = 0; r < 3; r++) outer[r / 3][r][7] += 5;
        advance(rows[2]);
        show(rows[1]); show(rows[2]);
    """,
    "one_based": """
        long *a = fresh(), *shifted = a - 1000;
        advance(a);
        KEEP for (int k = 1000; k < 1010; k++) shifted[k] += k;
        advance(a);
        show(a);
    """,
    "through_an_integer": """
        long *a = fresh();
        size_t address = (size_t)a;
        advance(a);
        *(long *)(address + 80) += 1;
        advance(a);
        show(a);
    """,
    "library": """
        long *a = fresh(), *b = fresh();
        advance(a); advance(b); advance(b);
        memcpy(b, a + 10, 800);
        qsort(a, N, sizeof *a, by_last_digits);
        advance(a); advance(b);
        printf("%d\\n", (int)fwrite(a, 1, 0, stdout));
        show(a); show(b);
    """,
    "freed_and_reused": """
        KEEP for (int t = 0; t < steps; t++) {
            long *a = fresh();
            advance(a); advance(a);
            if (t % 2) show(a);
            free(a);
        }
    """,
    "reallocated": """
        long *a = fresh();
        KEEP for (int t = 0; t < steps; t++) { advance(a); fresh(); a = realloc(a, (t + 2) * N * sizeof *a); }
        show(a);
    """,
    "unmapped": """
        KEEP for (int t = 0; t < steps; t++) {
            long *a = mmap(NULL, N * sizeof *a, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            advance(a);
            if (t % 2) show(a);
            munmap(a, N * sizeof *a);
        }
    """,
    "scope_left": """
        KEEP for (int t = 0; t < steps; t++) {
            long a[N] = {t};
            advance(a);
            if (t % 2 == 0) continue;
            show(a);
        }
    """,
    "jumps": """
        long *a = fresh();
        int t = 0;
        show(a);
    again:
        printf("%ld\\n", a[3]);
        advance(a);
        switch (t) {
            case 0: a[4]++; advance(a);
            case 1: a[4]++; break;
            default: if (t == 3) goto inside;
        }
        KEEP for (; t < 2; t++) { inside: a[t] += a[9]; }
        if (++t < steps) goto again;
        show(a);
    """,
    "quoted_by_a_macro": """
        long *a = fresh();
        QUOTED((advance_elsewhere(a), a[2]));
    """,
    "linked_list": """
        struct node { struct node *next; long *data; } second = {NULL, fresh()}, first = {&second, fresh()};
        advance(first.data); advance(second.data);
        for (struct node *each = &first; each; each = each->next) each->data[3]++;
        advance(second.data);
        show(first.data); show(second.data);
    """,
    "exit_handler": """
        saved = fresh();
        atexit(show_saved);
        advance(saved);
        if (steps > 0) exit(3);
    """,
}

C_HELPERS = """
#include <stdarg.h>
#include <sys/mman.h>
#define THEN_PRINT(action, value) do { action; printf("%ld\\n", value); } while (0)
#define QUOTED(value) printf("%s = %ld\\n", #value, value)
#define REPEAT(i, n) for (int i = 0; i < n; i++)
struct pair { long *now, *next; int count; };
static long global_array[N], *saved;
static void swap(struct pair *p) { long *old = p->now; p->now = p->next; p->next = old; }
static void bump(long *cell, long by) { *cell = (*cell + by) % 977; }
static void poke_saved(int k) { saved[k] += saved[k + 1]; }
static void note(const char *text, ...) { va_list rest; va_start(rest, text); vprintf(text, rest); va_end(rest); }
static void show_saved(void) { show(saved); }
static void show_if_second(const long *a, int t) { if (t == 1) show(a); }
static long advanced(long *a) { advance(a); return 1; }
static void descend(long *a, int depth) { if (depth > 0) { advance(a); descend(a, depth - 1); } }
static int by_last_digits(const void *x, const void *y) {
    long a = *(const long *)x, b = *(const long *)y;
    return a % 100 != b % 100 ? a % 100 - b % 100 : (a > b) - (a < b);
}
"""

FOREIGN = """
static long *kept;
void foreign_keep(long *a) { kept = a; }
void foreign_poke(void) { kept[8] += kept[9]; }
void called_by_name(long *a);
void foreign_call_back(void (*f)(long *)) { f(kept); foreign_poke(); called_by_name(kept); foreign_poke(); }
"""


@pytest.fixture(scope="module")
def offloaded(offload_in):
    return lambda folder, files, *options, flags=(): offload_in(folder, files, "--offload-all", *options, flags=flags)


@pytest.fixture(scope="module")
def c_program(offloaded, tmp_path_factory):
    source = program_of({**C_STAYING, **C_TRAPS}, PRELUDE + C_HELPERS)
    return offloaded(tmp_path_factory.mktemp("c"), {"app.c": source})


@pytest.mark.parametrize("case", C_STAYING)
def test_a_time_loop_moves_no_array(c_program, case):
    assert_stays(c_program, case)


@pytest.mark.parametrize("case", C_TRAPS)
def test_the_host_sees_current_data(c_program, case):
    assert check(c_program, case).transfers


def test_code_that_cannot_be_seen_gets_everything(offloaded, tmp_path):
    foreign = tmp_path / "foreign.o"
    subprocess.run(["gcc", "-x", "c", "-c", "-", "-o", foreign], input=FOREIGN, text=True, check=True)
    helpers = """
        void foreign_keep(long *a), foreign_poke(void), foreign_call_back(void (*f)(long *));
        void called_by_name(long *a) { advance(a); }
    """
    body = """
        long *a = fresh();
        foreign_keep(a);
        KEEP for (int t = 0; t < steps; t++) { advance(a); foreign_poke(); }
        foreign_call_back(advance_elsewhere);
        show(a);
    """
    source = program_of({"foreign": body}, PRELUDE + helpers)
    assert check(offloaded(tmp_path, {"app.c": source}, flags=[str(foreign)]), "foreign").transfers


CXX_HELPERS = """
#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>
using Vector = std::vector<long>;

class Field {
 public:
    Field() : cells_(N) {}
    long &operator()(int i) { return cells_[i]; }
    void step() { advance(cells_.data()); }
    void print() const { show(cells_.data()); }
 private:
    Vector cells_;
};

struct Shape { virtual ~Shape() = default; virtual void act(long *a) = 0; };
struct Mover : Shape { void act(long *a) override { advance(a); } };
struct Poker : Shape { void act(long *a) override { a[3] += a[4]; } };
struct Reporter { long *a; ~Reporter() { show(a); } };
struct Owner {
    long *a = fresh();
    long first;
    Owner() : first((advance_elsewhere(a), a[1])) {}
    ~Owner() { advance(a); show(a); free(a); }
};

template <class T> static void touch(T &data, int at) { advance(&data[0]); data[at] += data[at + 1]; }
template <class F> static void twice(F action) { action(); action(); }
static Vector advanced(Vector v) { advance(v.data()); return v; }
static void advance_and_throw(long *a) { advance(a); if (steps > 0) throw std::runtime_error("stop"); }
static auto make_stepper() {
    std::array<long, N> cells{};
    return [cells]() mutable { advance(cells.data()); return cells[9]; };
}
static Vector global_vector(N);
"""

CXX_STAYING = {
    "vectors_swapped": """
        Vector a(N), b(N, 1);
        KEEP for (int t = 0; t < 2 * steps; t++) { advance(a.data()); std::swap(a, b); }
        show(a.data()); show(b.data());
    """,
    "history_grows": """
        Vector a(N), history;
        KEEP for (int t = 0; t < steps; t++) { advance(a.data()); history.push_back(a[7]); }
        show(a.data());
        printf("%ld\\n", std::accumulate(history.begin(), history.end(), 0L));
    """,
    "private_members": """
        Field hot, cold;
        KEEP for (int t = 0; t < steps; t++) { hot.step(); KEEP for (int i = 0; i < 9; i++) cold(i) += t; }
        hot.print(); cold.print();
    """,
    "nested_vectors": """
        Vector a(N);
        std::vector<Vector> table(3, Vector(N));
        KEEP for (int t = 0; t < steps; t++) { advance(a.data()); KEEP for (auto &row : table) row[t] += t; }
        show(a.data()); show(table[1].data());
    """,
    "smart_pointer": """
        auto a = std::make_unique<long[]>(N);
        KEEP for (int t = 0; t < steps; t++) { advance(a.get()); a[t] += 1; }
        show(a.get());
    """,
    "std_array": """
        std::array<long, N> a{};
        KEEP for (int t = 0; t < steps; t++) advance(a.data());
        show(a.data());
    """,
    "lambda": """
        Vector a(N);
        auto step = [&](int t) { advance(a.data()); a[t] += 2; };
        KEEP for (int t = 0; t < steps; t++) step(t);
        show(a.data());
    """,
    "range_for": """
        Vector a(N);
        std::vector<int> rounds(steps, 1);
        KEEP for (int round : rounds) { advance(a.data()); printf("%d\\n", round); }
        show(a.data());
    """,
    "virtual_calls": """
        long *a = fresh();
        std::unique_ptr<Shape> shapes[] = {std::make_unique<Mover>(), std::make_unique<Poker>()};
        KEEP for (int t = 0; t < 2 * steps; t++) shapes[t % 2]->act(a);
        show(a);
    """,
    "streams_and_clocks": """
        Vector a(N);
        const auto start = std::chrono::steady_clock::now();
        KEEP for (int t = 0; t < steps; t++) {
            advance(a.data());
            const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start;
            const std::string label = "step " + std::to_string(t);
            std::cout << std::setw(9) << label << ' ' << a[3] << (passed.count() < 0) << std::endl;
        }
        show(a.data());
    """,
    "global_object": """
        KEEP for (int t = 0; t < steps; t++) advance(global_vector.data());
        show(global_vector.data());
    """,
}

CXX_TRAPS = {
    "resized": """
        Vector a(N);
        KEEP for (int t = 0; t < steps; t++) { advance(a.data()); a.resize(a.size() * 2); a.insert(a.begin(), t); }
        show(a.data());
    """,
    "destroyed": """
        KEEP for (int t = 0; t < steps; t++) {
            Vector a(N, t);
            long *b = new long[N]();
            advance(a.data()); advance(b);
            if (t % 2) { show(a.data()); show(b); }
            delete[] b;
        }
    """,
    "copied_and_moved": """
        Vector a(N, 1), b = advanced(a);
        Vector c = b;
        advance(b.data());
        a = b;
        b = advanced(std::move(c));
        printf("%ld\\n", advanced(b)[5]);
        show(a.data()); show(b.data());
    """,
    "unwinding": """
        long *a = fresh();
        KEEP for (int t = 0; t < steps; t++) {
            try {
                long local[N] = {t};
                Reporter reporter{a};
                advance(local);
                if (t % 2) show(local);
                advance_and_throw(a);
            } catch (const std::exception &) {
                a[t] += a[t + 1];
            }
        }
    """,
    "constructor_and_destructor": """
        Owner owner;
        printf("%ld\\n", owner.first);
        advance(owner.a);
    """,
    "templates": """
        Vector a(N);
        long *b = fresh();
        std::array<long, N> c{};
        KEEP for (int t = 0; t < steps; t++) { touch(a, t); touch(b, t); touch(c, t); }
        twice([&] { advance(b); });
        twice([b] { advance(b); b[2] += b[3]; });
        show(a.data()); show(b); show(c.data());
    """,
    "algorithms": """
        Vector a(N);
        std::function<void()> step = [&] { advance(a.data()); };
        step();
        std::sort(a.begin(), a.end(), [](long x, long y) { return x > y; });
        std::for_each(a.begin(), a.begin() + 3, [&](long &x) { advance(a.data()); x += 1; });
        step();
        printf("%ld\\n", *std::max_element(a.begin(), a.end()));
        show(a.data());
    """,
    "array_inside_a_lambda": """
        auto stepper = std::make_unique<decltype(make_stepper())>(make_stepper());
        KEEP for (int t = 0; t < steps; t++) printf("%ld\\n", (*stepper)());
    """,
    "in_a_map": """
        std::map<int, Vector> fields = {{1, Vector(N)}, {2, Vector(N)}};
        auto shared = std::make_shared<Vector>(N);
        KEEP for (auto &[key, field] : fields) { advance(field.data()); field[key] += field[9]; }
        advance(shared->data());
        advance(fields[2].data());
        printf("%ld %ld\\n", fields.at(2)[8], (*shared)[8]);
        show(fields[1].data());
    """,
}


@pytest.fixture(scope="module")
def cxx_program(offloaded, tmp_path_factory):
    source = program_of({**CXX_STAYING, **CXX_TRAPS}, PRELUDE + CXX_HELPERS)
    return offloaded(tmp_path_factory.mktemp("cxx"), {"app.cpp": source}, flags=["-O1"])


@pytest.mark.parametrize("case", CXX_STAYING)
def test_a_cxx_time_loop_moves_no_array(cxx_program, case):
    assert_stays(cxx_program, case)


@pytest.mark.parametrize("case", CXX_TRAPS)
def test_cxx_code_sees_current_data(cxx_program, case):
    assert check(cxx_program, case).transfers


CONCURRENT_HELPERS = """
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
static long *shared;
static jmp_buf landing;
static void *in_thread(void *unused) { shared[1] += shared[2]; advance(shared); return unused; }
static void on_signal(int number) { shared[number] += shared[2]; }
static void advance_and_jump(void) { long a[N] = {3}; advance(a); advance(shared); longjmp(landing, 1); }
"""

CONCURRENT = {
    "thread": "pthread_t other; pthread_create(&other, NULL, in_thread, NULL); pthread_join(other, NULL);",
    "signal": "signal(SIGUSR1, on_signal); raise(SIGUSR1);",
    "longjmp": "if (!setjmp(landing)) advance_and_jump();",
    "fork": "fflush(stdout); if (!fork()) { advance(shared); show(shared); exit(0); } wait(NULL);",
}


@pytest.mark.parametrize("case", CONCURRENT)
def test_each_nest_copies_back_where_other_control_flow_can_look(offloaded, tmp_path, case):
    body = f"shared = fresh(); KEEP for (int t = 0; t < steps; t++) {{ advance(shared); {CONCURRENT[case]} }}"
    helpers = [line for line in CONCURRENT_HELPERS.split("\n") if case == "longjmp" or "longjmp" not in line]
    source = program_of({case: body + " show(shared);"}, PRELUDE + "\n".join(helpers))
    run = check(offloaded(tmp_path, {"app.c": source}, flags=["-pthread"]), case)
    assert copies(run) >= 2 * 6


def test_a_clock_read_waits_for_the_kernels(offload):
    program = offload(
        """
        #include <stdio.h>
        #include <time.h>
        static unsigned a[1 << 16];
        static double now(void) {
            struct timespec t;
            clock_gettime(CLOCK_MONOTONIC, &t);
            return t.tv_sec * 1e6 + t.tv_nsec / 1e3;
        }
        int main(void) {
            double start = now();
            for (int i = 0; i < 1 << 16; i++) { /* slow */
                unsigned x = i;
                for (int k = 0; k < 500; k++) x = (x ^ x >> 7) * 2654435761u + 1;
                a[i] = x;
            }
            fprintf(stderr, "%f", now() - start);
            printf("%u\\n", a[77]);
        }
        """,
        "--offload-all",
    )
    program.run()  # fills the kernel cache
    run = program.check(on_device=["/* slow */"], env=COPYING)
    assert float(run.stderr) >= sum(kernel["dur"] for kernel in run.kernels) > 0


def test_data_is_on_the_host_around_the_only_function(offloaded, tmp_path):
    helpers = "static void inside(long *a) { KEEP for (int t = 0; t < steps; t++) { advance(a); a[t]++; } }\n"
    body = "long a[N] = {0}; inside(a); a[0] += a[9]; advance(a); inside(a); show(a);"
    program = offloaded(tmp_path, {"app.c": program_of({"only": body}, PRELUDE + helpers)}, "--only", "inside")
    run = check(program, "only")
    assert len(run.kernels) == 2 * 6
    assert 4 <= copies(run) < 2 * 6


def test_a_device_that_fails_while_the_host_has_the_data_means_the_original_loops(c_program):
    run = c_program.run("heap", 6, env={**COPYING, "CLOCL_OFFLOAD_REJECT_LAUNCH": "3"})
    assert (run.returncode, run.stdout) == (0, c_program.run_original("heap", 6).stdout)
    assert len(run.kernels) == 2


def test_a_device_that_takes_the_only_copy_with_it_ends_the_program(c_program):
    env = {**os.environ, **COPYING, "CLOCL_OFFLOAD_LOSE_DEVICE": "3"}
    run = subprocess.run([c_program.output / "app", "heap", "6"], env=env, capture_output=True, text=True)
    assert run.returncode != 0
    assert run.stdout == ""
    assert "the only copy" in run.stderr
