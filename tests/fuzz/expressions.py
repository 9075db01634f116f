"""C integer expressions that carry the range of their value, so that none is built that could overflow."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    signed: bool

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def high(self) -> int:
        return (1 << self.bits - self.signed) - 1


INT, LONG = Type("int", 32, True), Type("long", 64, True)
UNSIGNED, SIZE = Type("unsigned", 32, False), Type("size_t", 64, False)
NARROW = [Type("int8_t", 8, True), Type("uint8_t", 8, False), Type("short", 16, True), Type("uint16_t", 16, False)]
INTEGERS = [INT, INT, LONG, UNSIGNED, UNSIGNED, SIZE, *NARROW]


@dataclass(frozen=True)
class Expr:
    text: str
    type: Type
    low: int
    high: int

    def __str__(self) -> str:
        return self.text


def wrapped(text: str, kind: Type, low: int, high: int) -> Expr:
    return Expr(text, kind, low, high) if kind.low <= low and high <= kind.high else anything(text, kind)


def anything(text: str, kind: Type) -> Expr:
    return Expr(text, kind, kind.low, kind.high)


def constant(value: int) -> Expr:
    return Expr(str(value) if value >= 0 else f"({value})", INT, value, value)


def cast(kind: Type, value: Expr) -> Expr:
    return wrapped(f"({kind.name}){value}", kind, value.low, value.high)


def common_type(*values: Expr) -> Type:
    promoted = (value.type if value.type.bits >= 32 else INT for value in values)
    return max(promoted, key=lambda kind: (kind.bits, not kind.signed))


def converted(*values: Expr) -> list[Expr]:
    return [wrapped(value.text, common_type(*values), value.low, value.high) for value in values]


def arithmetic(left: Expr, operator: str, right: Expr) -> Expr:
    """+, - or *. A signed result that might not fit is computed in an unsigned type."""
    a, b = converted(left, right)
    apply = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}[operator]
    corners = [apply(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    if a.type.signed and not a.type.low <= min(corners) <= max(corners) <= a.type.high:
        return arithmetic(cast(UNSIGNED if a.type.bits == 32 else SIZE, left), operator, right)
    return wrapped(f"({a} {operator} {b})", a.type, min(corners), max(corners))


def bitwise(left: Expr, operator: str, right: Expr) -> Expr:
    a, b = converted(left, right)
    if operator == "&" and b.low >= 0:
        return Expr(f"({a} & {b})", a.type, 0, b.high)
    return anything(f"({a} {operator} {b})", a.type)


def by_constant(value: Expr, operator: str, amount: int) -> Expr:
    """/, % or >> by a positive constant."""
    (a,) = converted(value)
    text = f"({a} {operator} {amount})"
    if operator == "%":
        return Expr(text, a.type, -(amount - 1) if a.low < 0 else 0, amount - 1)
    divisor = amount if operator == "/" else 1 << amount
    return Expr(text, a.type, a.low // divisor, -(-a.high // divisor) if a.high < 0 else a.high // divisor)


def choice(condition: str, then: Expr, otherwise: Expr) -> Expr:
    a, b = converted(then, otherwise)
    return Expr(f"({condition} ? {a} : {b})", a.type, min(a.low, b.low), max(a.high, b.high))


def within(value: Expr, size: int) -> Expr:
    """An index below `size`, which is a power of two, changing `value` as little as possible."""
    if value.low < 0 and value.high - value.low < size:
        return arithmetic(value, "+", constant(-value.low))
    return value if value.low >= 0 and value.high < size else bitwise(value, "&", constant(size - 1))
