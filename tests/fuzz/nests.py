"""Random loop nests. Most can run in parallel, and the rest look as if they could."""

from dataclasses import dataclass, field, replace
from random import Random

from expressions import (
    INT,
    INTEGERS,
    LONG,
    NARROW,
    SIZE,
    UNSIGNED,
    Expr,
    Type,
    anything,
    arithmetic,
    bitwise,
    by_constant,
    cast,
    choice,
    constant,
    within,
)

LENGTH = 256  # elements that every view has
ROWS, COLUMNS = 32, 8  # of the views with two subscripts
LARGEST_N, LARGEST_M = 24, 7
N, M = Expr("n", INT, 0, LARGEST_N), Expr("m", INT, 0, LARGEST_M)
# A double stays below 1000, and is rounded down before it joins a sum, so that the order of the sum cannot matter.
DOUBLE = Type("double", 11, True)


@dataclass(frozen=True)
class View:
    """A way to name elements: `form` has one or two {} for the subscripts."""

    form: str
    type: Type

    @property
    def rank(self) -> int:
        return self.form.count("{}")


@dataclass(frozen=True)
class Scope:
    counters: tuple[Expr, ...] = ()
    values: tuple[Expr, ...] = ()  # other variables that can be read
    may_continue: bool = False


@dataclass
class Nest:
    """Its code may use n, m, and the functions of program.PRELUDE."""

    random: Random
    views: list[View]
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    names: int = 0

    def __post_init__(self) -> None:
        self.written = self.random.sample(self.views, self.random.choice([1, 1, 2]))
        self.read = [view for view in self.views if view not in self.written] or self.views

    def lines(self) -> list[str]:
        loop = self.loop(Scope(), self.random.choice([1, 1, 2, 2, 3]))
        return [*self.before, *loop, *self.after]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def outlives(self, stem: str, kind: Type, start: object) -> str:
        """A variable that is declared before the nest and printed after it."""
        name = self.name(stem)
        self.before.append(f"{kind.name} {name} = {start};")
        self.after.append(f'printf("{name} %ld\\n", (long){name});')
        return name

    def index(self, scope: Scope) -> Expr:
        i, j = self.random.choice(scope.counters), self.random.choice(scope.counters)
        small = constant(self.random.randint(1, 3))
        return self.random.choice(
            [
                lambda: i,
                lambda: i,
                lambda: arithmetic(i, self.random.choice("+-*"), small),
                lambda: arithmetic(arithmetic(scope.counters[0], "*", M), "+", j),
                lambda: arithmetic(i, self.random.choice("+-"), j),
                lambda: arithmetic(N, self.random.choice("+-"), i),
                lambda: by_constant(i, self.random.choice("/%"), small.low + 1),
                lambda: cast(NARROW[1], arithmetic(i, "+", constant(240))),
                lambda: self.random.choice([small, M, *scope.values]),
                lambda: Expr(f"order[{within(i, LENGTH)}]", INT, 0, LENGTH - 1),
                lambda: self.load(scope) if self.chance(0.5) else i,
            ]
        )()

    def element(self, view: View, scope: Scope, own: bool) -> str:
        """With `own`, an element that no other iteration is likely to have."""
        first, last = scope.counters[0], scope.counters[-1]
        if view.rank == 2:
            row, column = (first, last) if own else (self.index(scope), self.index(scope))
            return view.form.format(within(row if own or self.chance(0.2) else first, ROWS), within(column, COLUMNS))
        flat = first if first is last else arithmetic(arithmetic(first, "*", self.width), "+", last)
        return view.form.format(within(flat if own else self.index(scope), LENGTH))

    @property
    def width(self) -> Expr:
        return M if len(self.views) % 2 else constant(COLUMNS)

    def load(self, scope: Scope) -> Expr:
        dependent = self.chance(0.12)
        view = self.random.choice(self.written if dependent else self.read)
        text = self.element(view, scope, own=self.chance(0.6 if dependent else 0.3))
        return Expr(f"(int){text}", INT, -1000, 1000) if view.type is DOUBLE else anything(text, view.type)

    def value(self, scope: Scope, depth: int = 2) -> Expr:
        if depth == 0 or self.chance(0.2):
            plain = [*scope.counters, *scope.values, N, constant(self.random.randint(-9, 99))]
            return self.load(scope) if self.chance(0.5) else self.random.choice(plain)
        a, b = self.value(scope, depth - 1), self.value(scope, depth - 1)
        return self.random.choice(
            [
                lambda: arithmetic(a, self.random.choice("++-*"), b),
                lambda: arithmetic(a, self.random.choice("++-*"), b),
                lambda: bitwise(a, self.random.choice("&|^"), b),
                lambda: by_constant(a, self.random.choice(["/", "%", ">>"]), self.random.randint(1, 9)),
                lambda: cast(self.random.choice(INTEGERS), a),
                lambda: choice(self.condition(scope), a, b),
                lambda: anything(f"mix({a}, {b})", UNSIGNED),
                lambda: Expr(f"clamp({a}, -50, 50)", LONG, -50, 50),
            ]
        )()

    def condition(self, scope: Scope) -> str:
        left = self.random.choice(scope.counters) if self.chance(0.4) else self.value(scope, 1)
        test = f"{left} {self.random.choice(['<', '<=', '>', '>=', '==', '!='])} {self.value(scope, 0)}"
        return f"({test} {self.random.choice(['&&', '||'])} {self.condition(scope)})" if self.chance(0.2) else test

    def assignment(self, target: str, kind: Type, scope: Scope) -> str:
        value = self.value(scope)
        if kind is DOUBLE:
            return f"{target} = 0.3 * {target} + {by_constant(value, '%', 600)} / 1.1;"
        operator = self.random.choice(["=", "=", "=", "^=", "+=", "-="])
        if operator in ("+=", "-=") and kind.signed:
            value = cast(SIZE, value)
        return f"{target} {operator} {value};"

    def store(self, scope: Scope) -> list[str]:
        view = self.random.choice(self.written)
        return [self.assignment(self.element(view, scope, own=self.chance(0.85)), view.type, scope)]

    def reduction(self, scope: Scope) -> list[str]:
        kind = self.random.choice(INTEGERS)
        value = cast(kind, self.value(scope, 1))
        shape = self.random.randrange(8)
        if shape == 0:
            return [f"{self.outlives('sum', DOUBLE, 0.5)} += {by_constant(value, '%', 1000)};"]
        name = self.outlives("r", kind, self.random.randint(0, 9))
        compare = self.random.choice(["<", "<=", ">", ">="])
        if shape == 1:
            return [f"if ({value} {compare} {name}) {name} = {value};"]
        if shape == 2:
            few, where = by_constant(value, "%", 4), self.outlives("at", LONG, -1)
            return [f"if (({kind.name}){few} {compare} {name}) {{ {name} = {few}; {where} = {scope.counters[-1]}; }}"]
        if shape == 3:
            return [f"{name} = {name} {compare} {value} ? {name} : {value};"]
        if shape == 4:
            return [f"{name} = {name} {self.random.choice(['&&', '||'])} {self.condition(scope)};"]
        if shape == 5:
            return [f"if ({self.condition(scope)}) {name} = {value};"]
        return [f"{name} {self.random.choice(['+=', '+=', '-=', '*=', '^=', '|=', '&='])} (size_t){value};"]

    def scratch(self, scope: Scope) -> list[str]:
        """Fills a small array and reads it, now and then where this iteration has not written."""
        array, k = self.name("scratch"), Expr(self.name("k"), INT, 0, 3)
        outside = self.chance(0.6)
        declaration = f"unsigned {array}[4] = {{1, 2}};"
        if outside:
            self.before.append(declaration)
        if outside and self.chance(0.2):
            self.after.append(f'printf("{array} %u\\n", {array}[1]);')
        inner = replace(scope, values=(*scope.values, k))
        fill = f"for (int {k} = 0; {k} < {self.random.choice([4, 4, 3])}; {k}++) {array}[{k}] = {self.value(inner)};"
        taken = anything(f"{array}[{within(self.value(scope, 0), 4)}]", UNSIGNED)
        view = self.written[0]
        use = f"{self.element(view, scope, own=True)} = {by_constant(taken, '%', 100)};"
        return [*([] if outside else [declaration]), fill, use]

    def statement(self, scope: Scope) -> list[str]:
        shape = self.random.randrange(14)
        if shape < 3:
            return self.reduction(scope)
        if shape == 3:
            otherwise = ["} else {", *self.statement(scope)] if self.chance(0.5) else []
            return [f"if ({self.condition(scope)}) {{", *self.statement(scope), *otherwise, "}"]
        if shape == 4 and scope.may_continue:
            leaves = len(scope.counters) > 1 and self.chance(0.5) or self.chance(0.1)
            return [f"if ({self.condition(scope)}) {'break' if leaves else 'continue'};"]
        if shape == 5:
            lines = [f"switch ({by_constant(self.value(scope, 1), '%', 4)}) {{"]
            for label in self.random.sample(["case 0", "case 1", "case 3", "default"], 3):
                lines += [f"{label}:", *self.store(scope), *(["break;"] if self.chance(0.7) else [])]
            return [*lines, "}"]
        if shape == 6:
            return [f"bins[{within(self.value(scope, 1), 16)}] += {by_constant(self.value(scope, 0), '%', 50)};"]
        if shape == 7:
            return self.scratch(scope)
        return self.store(scope)

    def variable(self, scope: Scope) -> tuple[list[str], Expr]:
        """A private variable, one that is read afterwards, one that carries over, or an induction variable."""
        kind, shape = self.random.choice(INTEGERS), self.random.randrange(8)
        if shape < 4:
            name, value = self.name("t"), cast(kind, self.value(scope))
            return [f"{kind.name} {name} = {value};"], replace(value, text=name)
        name = self.outlives("v", kind, self.random.randint(0, 9))
        if shape == 4:
            return [f"{name} += {self.random.choice(['1', '3', 'm'])};"], anything(name, kind)
        guard = f"if ({self.condition(scope)}) " if shape == 5 else ""
        return [f"{guard}{name} = {self.value(scope)};"], anything(name, kind)

    def body(self, scope: Scope, depth: int) -> list[str]:
        lines = []
        if self.chance(0.4):
            lines, variable = self.variable(scope)
            scope = replace(scope, values=(*scope.values, variable))
        parts = [self.statement] * self.random.choice([0, 0, 1] if depth > 0 else [1, 1, 2, 3])
        parts += [lambda inner: self.loop(inner, depth)] * self.random.choice([1, 1, 1, 2] if depth > 0 else [0])
        self.random.shuffle(parts)
        return lines + [line for part in parts for line in part(scope)]

    def bounds(self, scope: Scope) -> tuple[Expr, Expr]:
        """Neither is negative, and the first may be the larger."""
        if not scope.counters:
            limits = [N, N, N, arithmetic(N, "+", M), constant(self.random.randint(9, 30)), by_constant(N, "/", 2)]
            return self.random.choice([constant(0), constant(0), constant(1), M]), self.random.choice(limits)
        outer = scope.counters[-1]
        limits = [M, M, M, N, outer, constant(self.random.randint(2, 8)), within(self.load(scope), 8)]
        firsts = [constant(0), constant(0), constant(0), constant(1), outer]
        return self.random.choice(firsts), self.random.choice(limits)

    def loop(self, scope: Scope, depth: int) -> list[str]:
        first, limit = self.bounds(scope)
        kind = self.random.choice([INT] * 6 + INTEGERS)
        outside = self.chance(0.25)
        i = self.outlives("i", kind, 0) if outside else self.name("i")
        start = i if outside else f"{kind.name} {i}"
        step = self.random.choice(["2", "3", "m + 1"])
        # The header, and the statement that ends the body.
        forms = [(f"for ({start} = {first}; {i} < {limit}; {i}++)", "")] * 6 + [
            (f"for ({start} = {first}; {i} <= {limit}; ++{i})", ""),
            (f"for ({start} = {first}; {i} < {limit}; {i} += {step})", ""),
            (f"for ({start} = {first}; {i} + 1 < {limit}; {i} = {i} + 1)", ""),
            (f"for ({start} = {limit}; {i} > {first}; {i}--)", ""),
            (f"for ({start} = {limit}; {i}-- > {first};)", ""),
            (f"{start} = {first}; while ({limit} > {i})", f"{i}++;"),
        ]
        if "[" not in limit.text:
            forms.append((f"for ({start} = 0; {i} != {limit}; {i}++)", ""))
        if kind.signed and first.type.signed:
            forms.append((f"for ({start} = (int)({limit}) - 1; {i} >= {first}; {i} -= {step})", ""))
        if not kind.signed and kind.bits >= 32:
            forms.append((f"for ({start} = {first} - 1; {i} < {limit}; {i}++)", ""))
        header, last = self.random.choice(forms)
        counter = Expr(i, kind, 0, limit.high)
        inner = Scope((*scope.counters, counter), scope.values, may_continue=not last)
        body = self.body(inner, depth - 1)
        if not scope.counters and self.chance(0.15):
            body = self.walk(inner) + body
        return [f"{header} {{", *body, *([last] if last else []), "}"]

    def walk(self, scope: Scope) -> list[str]:
        """Moves a pointer in every iteration."""
        view = self.written[0]
        if not view.form.endswith("[{}]") or view.rank != 1:
            return []
        name, base = self.name("p"), view.form.removesuffix("[{}]")
        self.before.append(f"{view.type.name} *{name} = {base};")
        if self.chance(0.5):
            self.after.append(f'printf("{name} %d\\n", (int)({name} - {base}));')
        return [f"*{name}++ = {by_constant(self.value(scope), '%', 100)};"]
