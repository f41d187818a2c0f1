"""The conditions that users type. They are parsed here and rebuilt as expressions, so no engine sees their text.

condition := term ("or" term)*        term := factor ("and" factor)*
factor    := "not" factor | "(" condition ")" | column [test]
test      := operator value | ["not"] "in" "(" value, ... ")" | ["not"] "between" value "and" value
           | "is" ["not"] "null"
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn

import narwhals as nw

from exactbayes.errors import UsageError
from exactbayes.sources.engines.table import Need, Table
from exactbayes.sources.engines.where.comparisons import OPERATORS, Test, Value, outcomes

DEEPEST = 50
MOST_TESTS = 200
TOKEN = re.compile(
    r"""\s*(?:(?P<text>'(?:[^']|'')*')|(?P<name>"(?:[^"]|"")*"|`[^`]*`)
    |(?P<date>\d{4}-\d\d-\d\d\b)|(?P<number>[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?(?![\w.]))
    |(?P<word>\w[\w.]*)|(?P<sign>[<>!=]=|<>|[<>=(),]))""",
    re.VERBOSE,
)
KEYWORDS = {"and", "or", "not", "in", "is", "null", "between", "true", "false"}


class Junction(NamedTuple):
    word: str  # "and", "or" or "not"
    parts: list[Junction | Test]


def parse(text: str) -> Junction | Test:
    return _Parser(text).parse()


def needs(text: str | None) -> Iterator[Need]:
    for test in tests_in(parse(text)) if text else ():
        yield Need(test.column, numeric=any(value.kind in ("number", "name", "word") for value in test.values))
        for value in test.values:
            if value.kind in ("name", "word"):  # another column if there is one, and otherwise text
                yield Need(value.text, optional=value.kind == "name", numeric=True)


def condition(text: str, table: Table) -> nw.Expr:
    return _holds(parse(text), table, True)


def _holds(node: Junction | Test, table: Table, wanted: bool) -> nw.Expr:
    """Where a condition is true, or where it is false. As in SQL, a test of a blank is neither."""
    if isinstance(node, Test):
        known, true = outcomes(node, table)
        return known & (true if wanted else ~true)
    parts = [_holds(part, table, wanted != (node.word == "not")) for part in node.parts]
    together = nw.all_horizontal if (node.word == "and") == wanted else nw.any_horizontal
    return together(parts, ignore_nulls=False)


def tests_in(node: Junction | Test) -> list[Test]:
    return [node] if isinstance(node, Test) else [test for part in node.parts for test in tests_in(part)]


class _Parser:
    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise UsageError(f'where must be text such as "age > 30", but it is a {type(text).__name__}')
        self.text, self.at, self.depth = text.rstrip(), 0, 0

    def parse(self) -> Junction | Test:
        tree = self.condition()
        if self.at < len(self.text):
            self.fail("'and', 'or' or the end")
        if len(tests_in(tree)) > MOST_TESTS:
            raise UsageError(f"where (--where) may hold {MOST_TESTS} tests; list many values with 'in (...)'")
        return tree

    def condition(self) -> Junction | Test:
        return self.joined("or", lambda: self.joined("and", self.factor))

    def joined(self, word: str, part: Callable[[], Junction | Test]) -> Junction | Test:
        parts = [part()]
        while self.take(word):
            parts.append(part())
        return Junction(word, parts) if parts[1:] else parts[0]

    def factor(self) -> Junction | Test:
        opening = self.take("not", "(")
        if not opening:
            return self.test(self.value("a column", "word", "name", "number").text)
        if (depth := self.depth) == DEEPEST:
            raise UsageError(f"where (--where) may nest {DEEPEST} deep, and no deeper")
        self.depth += 1
        inner = Junction("not", [self.factor()]) if opening == "not" else self.condition()
        self.depth = depth
        if opening == "(":
            self.expect(")")
        return inner

    def test(self, column: str) -> Junction | Test:
        if sign := self.take(*OPERATORS):
            return Test(column, sign, [self.operand()])
        is_null, negated = self.take("is"), self.take("not")
        found: Junction | Test
        if is_null:
            found = Test(column, self.expect("null"), [])
        elif self.take("between"):
            lowest = Test(column, ">=", [self.operand()])
            self.expect("and")
            found = Junction("and", [lowest, Test(column, "<=", [self.operand()])])
        elif self.take("in"):
            found = Test(column, "in", self.operands())
        elif negated:
            self.fail("'in' or 'between'")
        else:
            found = Test(column, "=", [Value("truth", "true")])
        return Junction("not", [found]) if negated else found

    def operands(self) -> list[Value]:
        self.expect("(")
        values = [self.operand()]
        while self.take(","):
            values.append(self.operand())
        self.expect(")")
        return values

    def operand(self) -> Value:
        truth = self.take("true", "false")
        return Value("truth", truth) if truth else self.value("a value", "text", "date", "number", "name", "word")

    def value(self, expected: str, *kinds: str) -> Value:
        token = TOKEN.match(self.text, self.at)
        if not token or (kind := token.lastgroup) not in kinds or token[kind].lower() in KEYWORDS:
            self.fail(expected)
        self.at, text = token.end(), token[kind]
        return Value(kind, text[1:-1].replace(text[0] * 2, text[0]) if kind in ("text", "name") else text)

    def take(self, *words: str) -> str | None:
        token = TOKEN.match(self.text, self.at)
        if not token or (word := token[0].strip().lower()) not in words:
            return None
        self.at = token.end()
        return word

    def expect(self, word: str) -> str:
        return self.take(word) or self.fail(repr(word))

    def fail(self, expected: str) -> NoReturn:
        rest = self.text[self.at :].strip()
        raise UsageError(
            f"where (--where) has {repr(rest[:40]) if rest else 'nothing'} in place of {expected}; "
            """write a condition such as: country = 'US' and "page views" > 3"""
        )
