"""The source of a random learning rule, from a seed.

A template is Python with holes. `{F}` is an expression of kind F; `{a|b}` is one of those words;
`$` is a number that makes a name fresh; and `{block F=x$}` on a line of its own is some statements
in which `x$` may be read as an F. A statement `note x`, `note_int x` or `note_row x` logs a value.

One factor of an integer product is always bounded, so no integer's length grows exponentially.
"""

import random
import re
from dataclasses import dataclass, replace

STATES, ACTIONS = 6, 4
LOG_ROWS = 2**16
DEEPEST_BLOCK = 2
EXTREME_SHARE, REFUSED_SHARE = 0.25, 0.06


def options(text):
    return [option.strip() for option in re.split(r"[;\n]", text) if option.strip()]


def paragraphs(text):
    return text.strip().split("\n\n")


LEAVES = {
    # Floats, Python's or NumPy's.
    "F": options("""
        reward; self.gamma; self.level; RATE; {0.5|0.1|-1.5|3.0|1e-3|0.0|-0.0|math.pi}
        self.q[{S}, {A}]; self.q[{S}][{A}]; self.table[{S}, {A}]; self.vector[{A}]
        self.rng.random(); self.max_value(next_state); WEIGHTS[{A}]; self.progress
    """),
    # Integers.
    "I": options("""
        state; action; next_state; self.steps; self.episodes; self.count; PERIOD
        {0|1|2|-1|-3|7|100}; self.visits[{S}, {A}]; self.counts[{A}]; self.q.shape[{0|1|-1}]
    """),
    # Booleans.
    "B": options("""
        terminated; self.switch; {True|False}; self.legal[{S}, {A}]; (reward > 0)
        (self.rng.random() < 0.5); (state == next_state); (self.steps % 3 == 0)
    """),
    # Numbers whose type varies as the rule runs.
    "X": options("self.drift; {F}; {I}"),
    # Small counts, and indices that are in range.
    "K": options("action; state; {0|1|2|3}; (self.steps % 5); self.n_actions"),
    "S": options("state; state; next_state; {0|-1|5|-6}; (state - 6)"),
    "A": options("action; action; {0|1|3|-1|-4}; (action - 1)"),
    # Floats above zero, floats from zero to one, and integers other than zero.
    "P": options("{0.3|1.0|2.5|0.05|12.0}; (1.0 + state); (0.5 + self.visits[state, action])"),
    "U": options("{0.0|0.3|0.5|0.9|1.0}; self.rng.random(); (1 / self.steps)"),
    "D": options("{2|3|-3|7|-1}; self.steps; (action + 1); self.visits[state, action]"),
    # Rows of four floats, positive floats, integers and booleans; rows that may be written to.
    "R": options("self.q[{S}]; self.q[{S}, :]; {T}; {T}; np.{zeros|ones}(4)"),
    "Q": options("(self.visits[{S}] + {P}); np.full(4, {P})"),
    "N": options("self.visits[{S}]; self.counts; np.arange(4); np.arange({5, 1, -1|0, 8, 2})"),
    "M": options("self.legal[{S}]; (self.q[{S}] > 0); (self.visits[{S}] % 2 == 0)"),
    "T": options("self.table[{S}]; self.vector; self.table[{:4|2:|4:0:-1}, {A}]"),
    # Tables of six rows of four floats, with gaps or none; and of floats with long rows.
    "G": options("self.table; self.q; self.table[::-1]; self.cube[{K} % 3]; self.sheet[:6, 3:7]"),
    "W": options("""
        {G}; self.sheet; self.sheet[:, {K}:{9|17|-3}]; self.sheet[::2, ::{3|-1|99}]
        self.cube[:, {S}]
    """),
    # Four indices of a row of four.
    "J": options("np.arange(4); (self.counts % 4 - {0|4}); self.rng.integers(4, size=4)"),
    # Float rows of any length but zero. NumPy sums in other orders past 8 and past 128.
    "V": options("""
        {R}; self.table[:, {A}]; self.wide; self.wide[{K}:{9|17|40|-3}]
        self.wide[{K}::{2|7|-1}]; self.vector[{1:|:-1|::2|-9:9}]
    """),
    # Conditions that hold seldom or late.
    "late": options("""
        self.steps == {97|201|288}; self.steps > {150|270}; self.rng.random() < 0.006
        self.episodes == 25; self.visits[state, action] == 23; terminated and self.steps > 200
    """),
}

BRANCHES = {
    "F": options("""
        ({F} {+|-|*} {F}); ({F} {+|-|*} {F}); ({F} {+|-|*} {X}); ({X} {+|-|*} {F}); ({F} * {B})
        ({F} {/|//|%} {P}); ({F} {/|//|%} {D}); ({I} / {D}); ({F} % -{P}); ({-|+}{F})
        ({P} ** {0.5|-0.6|2|-1}); ({U} ** {K}); (tame({F}) ** {2|3}); ({F} if {B} else {F})
        ({F} {and|or} {F}); abs({F}); {min|max}({F}, {F}); {min|max}({F}, {F}, {F}); float({X})
        float({B}); np.float64({X}); round({F}, {0|2}); divmod({F}, {P})[{0|1}]
        math.{sqrt|log|log2|log10|log1p}({P}); math.{tanh|atan|fabs}({F}); math.pow({P}, {U})
        math.{exp|expm1|sin|cos|erf}(tame({F})); math.{hypot|atan2}({F}, {F})
        math.copysign({F}, reward); math.fmod(tame({F}), {P}); np.{sqrt|log}({P})
        np.{abs|sign}({F}); np.exp(tame({F})); np.{maximum|minimum}({F}, {F})
        np.clip({F}, -1.0, {P}); {R}[{A}]; ({F}, {F})[{0|1|-1}]; {V}.{sum|mean|max|min}()
        np.{sum|mean|max|min}({V}); {min|max|sum}({R}); {N}.mean(); self.table.{sum|max|mean}()
        blend({F}, {F}); blend(second={F}, first={F}); blend({F}, {F}, weight={U})
        self.shaped({F}); self.shaped({F}, bonus={X}); self.expected_value({state|next_state})
        self.step_size(state, action); first_above({R}, {F}); self.rng.normal()
        self.rng.normal({F}, {P}); self.rng.normal(scale={P}); self.rng.standard_normal()
        self.rng.uniform(-1, {P}); self.rng.exponential({P}); self.rng.gamma({P})
        self.rng.{gamma|beta}({P}, {P}); self.rng.choice({V})
        ({R} @ {R}); ({R} @ {N}); np.dot({R}, {R}); {R}.dot({M}); {V}.{std|var}(); np.std({N})
        np.var({V}, ddof={0|1}); {W}.{max|min}(); np.logaddexp({F}, {X}); np.logaddexp.reduce({V})
        (self.wide[{K}:][:40] @ self.wide[70::{1|2|-1}][:40]); self.cube.sum({0|1|2}).sum()
    """),
    "I": options("""
        ({I} {+|-} {I}); ({I} {+|-} {I}); ({I} * {D}); ({I} * {K}); ({I} {//|%} {D})
        ({I} {&|^} {I}); ({I} | {I}); ({I} {<<|>>} {K}); ({-|~|+}{I}); ({K} ** {K})
        ({D} ** {2|3}); ({I} {+|-|*} {B}); ({I} if {B} else {I}); ({I} {and|or} {I}); abs({I})
        {min|max}({I}, {I}); int({B}); int({I}); {int|round}(tame({F}) * 10); np.int64({K})
        math.{floor|ceil|trunc}(tame({F})); divmod({I}, {D})[{0|1}]; len({V}); {N}[{A}]
        {N}.{sum|max|min|argmax|argmin}(); {V}.{argmax|argmin}(); np.{argmax|argmin}({V})
        {M}.sum(); len(np.flatnonzero({M})); self.rng.integers({1|2|5|1000})
        self.rng.integers(2**{31|32|33|40} {-|+} {0|1}); self.rng.integers(-{K}, {1|9|2**35})
        self.rng.integers({K}, 9, endpoint=True); self.rng.binomial({0|5|40|1000}, {U})
        self.rng.binomial({K}, {U}); self.rng.poisson({P} * {1|30}); self.rng.choice({N})
        ({N} % 9 @ {J}); np.dot({J}, {M}); {W}.{argmax|argmin}()
    """),
    "B": options("""
        ({X} {<|<=|==|!=|>|>=} {X}); ({F} {<|>=|==} {F}); ({I} {<|==|!=} {I})
        ({X} {<|<=} {X} {<|!=} {X}); ({B} {and|or} {B}); ({B} {&|^|==} {B}); ({B} | {B})
        (not {B}); (not {X}); bool({X}); math.{isnan|isinf|isfinite}({F}); {M}.{any|all}()
        np.{any|all}({M}); {M}[{A}]; ({I} {in|not in} (0, 2, 5)); ({B} if {B} else {B})
    """),
    "X": options("""
        {F}; {I}; ({I} if {B} else {F}); ({F} if {B} else 0); {min|max}({I}, {F})
        {min|max}({F}, {0|1}); ({X} {+|-} {X}); ({X} {*|//|%} {D}); abs({X}); (-{X})
        ({I} {and|or} {F}); ({B} {+|*} {B}); ({D} ** {2|1})
    """),
    "K": options("({I} % 5); int({B}); self.rng.integers(4)"),
    "S": options("({I} % 6); self.rng.integers(-6, 6)"),
    "A": options("""
        ({I} % 4); {R}.argmax(); self.rng.choice(4); self.rng.choice(4, p=shares({Q}))
        self.best_action(self.q, state, self.rng); self.rng.choice(np.flatnonzero({N} >= -1e30))
    """),
    "P": options("(abs(tame({F})) + 0.1); ({U} + 0.01); ({K} + 0.5)"),
    "R": options("""
        ({R} {+|-|*} {R}); ({R} {+|-|*} {X}); ({F} {+|-|*} {R}); ({R} {/|//|%} {Q}); ({R} / {P})
        ({R} {+|*} {N}); ({R} * {M}); ({N} / {D}); (-{R}); ({R} ** 2); ({Q} ** {0.5|-1|1.5})
        {R}[::-1]; {R}.copy(); np.{abs|sign|cumsum}({R}); abs({R}); np.{sqrt|log}({Q})
        np.exp(np.minimum({R}, 5.0)); np.{maximum|minimum}({R}, {R}); np.maximum({R}, {X})
        np.where({M}, {R}, {R}); np.where({M}, {F}, {0|-1.0}); np.clip({R}, {-1|0.0}, {P})
        np.full(4, {F}); ({R} if {B} else {R}); self.rng.random({4|size=4})
        self.rng.normal({R}, {Q}); self.rng.normal({F}, {P}, size=4); self.rng.dirichlet({Q})
        self.rng.uniform(0, {P}, 4); self.rng.{exponential|gamma}({Q}); self.rng.beta({Q}, {Q})
        self.rng.gamma({Q}, {P}); self.rng.choice({V}, size=4)
        {G}.{sum|mean|max|min|std|var}(axis={0|-2}); np.{sum|mean|std}({G}, 0, keepdims=True)[0]
        ({G}[:, {A}] @ {G}); ({G}[:4] @ {R}); np.dot({G}[2:], {R}); {G}[:, 0].dot({G}); {R}[{J}]
        np.logaddexp({R}, {R}); np.logaddexp.reduce({G}); {G}[{J}, {J}]; {G}[{J}, {A}]
        {G}[{S}, {J}]; {R}[None, :][0]; {R}[:, np.newaxis][:, 0]; np.eye(4)[{A}]; {R}[[0, 0, -1, 2]]
    """),
    "Q": options("({N} % 7 + {P}); (self.rng.random(4) + 0.01); ({Q} * {P})"),
    "N": options("""
        ({N} {+|-|*|&|^} {N}); ({N} {+|-|*|//|%} {D}); ({N} {<<|>>} {K}); ({N} + {M})
        np.{abs|sign|cumsum}({N}); {R}.argsort(); np.argsort({R}, kind="stable"); np.argsort({N})
        np.where({M}, {N}, {K}); np.{maximum|minimum}({N}, {K}); np.full(4, {K}); {N}[::-1]
        np.zeros(4, dtype=np.int64); self.rng.integers({3|2**40}, size=4); self.rng.poisson({Q})
        self.rng.binomial({N} % 50, {U}); self.rng.choice(4, size=4, p=shares({Q}))
        {G}.{argmax|argmin}(axis=0); ({G} > 0).sum(axis=0); self.visits.{sum|max}(0)
    """),
    "G": options("""
        ({G} {+|-|*} {R}); ({G} - {G}.{max|mean}(axis={0|1}, keepdims=True)); ({G} @ {G}[:4])
        ({G}[:, {A}, None] {*|-} {R}[None, :]); np.outer({G}[:, {A}], {R}); np.dot({G}, {G}[1:5])
    """),
    "M": options("""
        ({R} {<|>=|==} {R}); ({R} > {F}); ({N} != {K}); (~{M}); ({M} {&|^} {M})
        ({G} > 0).{any|all}(0)
    """),
    "V": options("""
        ({V} {*|+} {F}); np.{abs|cumsum}({V}); {V}[::-1]; {R}; {W}.{sum|mean|std|max}(axis={0|1})
        (self.sheet @ self.wide[{K}:][:50]); (self.wide[{::15|-10:|9::-1}] @ self.sheet)
    """),
}

# Only some rules have these, as they end runs early or fill the logs with NaN.
EXTREMES = {
    "F": options("{math.inf|-math.inf|math.nan|np.inf|-0.0|1e308|5e-324|2.0**53|-1e19}"),
    "I": options("""
        self.big; (2**53 - 150 + self.steps); (2**63 - 250 + self.steps); (self.steps ** {7|8})
        (1 << self.steps // 4); (250 - 2**63 - self.steps); (self.visits[state, action] << 59)
        self.rng.integers(-2**63, 2**63); self.rng.integers(2**63 - 1)
    """),
}

STATEMENTS = options("""
    note {F}; note {F}; note {F}; note {X}; note {X}; note {B}; note_int {I}; note_int {I}
    note_row {R}; note_row {R}; note_row {N}; note_row {M}
    self.move_toward(state, action, tame({F})); self.q[{S}, {A}] {=|+=|-=} tame({F})
    self.q[{S}] *= {U}; self.q[:] -= self.q[{S}] * {1|0.5}; self.q[{S}, 1:] = self.q[{S}, :-1]
    self.table[{S}, {A}] {=|+=|*=} {X}; {T}[:] {=|+=|-=|*=} {R}; {T}[{1:3|::2|3:1|:9}] = {X}
    self.table[{:|1:4|::2|::-1}] {=|+=|-=} {R}; self.table {-=|+=} self.table[{S}]
    self.table[1:] {=|+=} self.table[:-1]; self.table[:-2] {=|-=} self.table[2:]
    self.table[:, {A}] {=|+=} self.table[::-1, {A}]; self.table {*=|/=} {P}
    self.vector[{1:|:3}] {=|+=|*=} self.vector[{1:|:3|2::-1}]; self.vector {+=|-=} {R}
    self.vector[:] = self.vector[::-1]; self.wide[{K}::{2|5}] {+=|*=} {U}
    self.vector[{A}], self.vector[{A}] = self.vector[{A}], {F}
    self.counts[{A}] {=|+=|^=} {I} % 100; self.counts[{A}] = tame({F}); self.counts += {M}
    np.add.at({T}, {J}, {R}); np.add.at(self.table, ({J}, {J}), {F}); np.add.at(self.counts, {J}, 1)
    np.add.at(self.table, {J}, {R}); np.add.at({T}, {A}, {F}); {T}[{J}] {=|+=} {R}; {T}[{M}] = {F}
    self.table[{J}, {J}] {=|-=} {R}; self.table[{J}] = {G}[:4]; self.counts[{J}] = {N} % 100
    self.level = tame({F}); self.level {+=|-=} {U}; self.count {+=|-=|^=} {K}
    self.count = {I} % 1000; self.drift += {U}; self.drift = {X} % 50; self.switch = {B}
""") + paragraphs("""
self.float_$ = {F}
note self.float_$

self.int_$ = {I}
note_int self.int_$

self.any_$ = {X}
note self.any_$

self.any_$ = {B}
note self.any_$

value {=|+=|-=|*=} {F}
note value

number {=|+=|-=|&=|^=} {I}
note_int number

mixed {=|+=} {X}
note mixed

value, mixed = {F}, value
note value
note mixed

quotient$, rest$ = divmod({I}, {D})
note_int quotient$
note rest$

low$, (high$, count$) = ordered({F}, {F})
note low$ - high$ * count$

a$, b$, c$, d$ = {R}
note a$ - b$ + c$ * d$

for index$ in np.flatnonzero({M}):
    note index$

best$ = None
for item$ in {R}:
    if best$ is None or item$ {>|<=} best$:
        best$ = item$
note best$

best$ = None
for index$ in range(4):
    if {B}:
        best$ = index$
note -1 if best$ is None else best$

flag$ = {B}
if flag$:
    maybe$ = {X}
if flag$:
    note maybe$

view$ = {T}
copy$ = view$.copy()
view$ {+=|*=} {F}
note_row copy$ - view$
""")

COMPOUNDS = paragraphs("""
if {B}:
    {block}

if {B}:
    {block}
elif {X}:
    {block}
else:
    {block}

if {late}:
    {block}

if {B} and {B}:
    {block}
    return{result}

row$ = {R}
note_row row$
{block R=row$}

for k$ in range({K}):
    {loop K=k$ I=k$}

for k$ in {range(3, -1, -1)|range(-4, 4, 3)|reversed(range(4))|(0, 2, -1)}:
    {loop A=k$ I=k$}

for item$ in {R}:
    {loop F=item$}
else:
    {block}

for item$ in ({X}, {X}):
    {loop X=item$}

for k$, item$ in enumerate({R}):
    {loop A=k$ F=item$}

for item$, count$ in zip({R}, {N}):
    {loop F=item$ I=count$}

for item$ in reversed({R}):
    {loop F=item$}

for row$ in self.table[{:3|::2}]:
    {loop R=row$}

turn$ = 0
while turn$ < 4 and {B}:
    turn$ += 1
    {loop K=turn$ I=turn$}
else:
    note turn$

turn$ = 0
while True:
    turn$ += 1
    if turn$ > {1|3}:
        break
    {loop I=turn$}

try:
    {risk}
    {block}
except Exception:
    {block}

try:
    {risk}
except {ZeroDivisionError|IndexError|ArithmeticError|LookupError}:
    note -1
except (ValueError, ArithmeticError, IndexError, NameError, AssertionError, TypeError):
    note -2
else:
    {block}
finally:
    note {X}

try:
    {block}
finally:
    {block}
""")

JUMPS = ["if {B}:\n    {break|continue}"]

# Statements that may well raise.
RISKS = options("""
    note {X} {/|//|%} {K}; note {F} {/|//|%} (reward * action); note_int {I} {//|%} {K}
    note math.{sqrt|log|acos|log1p}({F}); note math.exp({F} * 500); note ({F} * 1e200) ** 2
    note {K} ** (action - 2); note float({K}) ** -1; note_int 1 {<<|>>} (action - 1)
    note {int|round|math.floor}({F} * 1e308 * 10); self.counts[{A}] = self.steps ** 9
    self.counts[{A}] = {F} * 1e19; note self.q[{I}, {A}]; note self.table[{S}, {I}]
    self.vector[{I}] = {F}; note WEIGHTS[{I}]; note {V}[{I}]; self.vector[:{K}] = {R}
    note self.vector[{K}:].{max|min|argmax|mean}(); note_row {R} + self.wide[:{K}]
    note self.wide[::action].sum(); note self.rng.integers({K}); note self.rng.normal(0, {F})
    note self.rng.{gamma|poisson|exponential}(tame({F})); note self.rng.binomial(3, {F})
    note self.rng.beta({K}, 1); note self.rng.choice(4, p={R}); note self.rng.choice({K})
    note self.rng.choice(np.flatnonzero({M})); note len(range(0, 5, action)); assert {B}
    note {R} @ self.wide[:{K}]; note_row {R}[{N}]; np.add.at({T}, {N}, 1.0); {T}[{M}] = {R}
    note {G}[{K}:2].{max|mean|std}(axis=0)[0]; note np.dot(self.wide[:{K}], self.wide[:{K}])
    assert {B}, "not so"; note positive({F}); self.counts += {R}; self.q[state, action] = math.inf
    note self.visits[state, action] + 2**63; note float(self.steps ** 130)
""") + paragraphs("""
if {B}:
    raise {ValueError("no good")|IndexError|ZeroDivisionError("none")|Mistake("mine")}

if {B}:
    raise ValueError(f"at step {self.steps}")

if {B}:
    maybe$ = {F}
note maybe$

for last$ in range({K}):
    pass
note last$

best$ = None
if {B}:
    best$ = {F}
note best$ + 1

a$, b$ = self.vector[:{K}]
note a$ - b$
""")

ERRORS = paragraphs("""
if {late}:
    {risk}

if {late}:
    {risk}

try:
    if {late}:
        {risk}
finally:
    note {X}

if {late}:
    try:
        {risk}
    except Exception:
        note {F}
        raise
""")

REFUSED = options("""
    note [{F}, {F}][action % 2]; note dict(a={F})["a"]; note np.median({R}); note sorted({R})[1]
    note sum([item * 2 for item in {R}]); note max(item for item in {R}); note len(str({K}))
""") + paragraphs("""
def bump$():
    nonlocal value
    value *= 0.999
bump$()
note value
""")

# Each is included if the rule names it.
FUNCTIONS = paragraphs("""
def tame(x):
    return x if -50.0 < x < 50.0 else 0.25

def blend(first, second, weight=0.25):
    return first + weight * (second - first)

def shares(row):
    return row / row.sum()

def ordered(a, b):
    return (a, (b, 1)) if a < b else (b, (a, 2))

def first_above(row, bar):
    for item in row:
        if item > bar:
            return item
    return bar

def positive(x):
    if x <= 0:
        raise Mistake("not positive")
    return x

class Mistake(ValueError):
    pass
""")

METHODS = paragraphs("""
@property
def progress(self):
    return self.steps / (self.steps + PERIOD)

def shaped(self, x, *, bonus=1):
    return self.gamma * x + bonus
""")

MODULE = """\
import math

import numpy as np

from tabgym.agents import Control

RATE, PERIOD, WEIGHTS = 0.37, 11, (0.5, -2.0, 0.125, 3.0)

{functions}

class Base(Control):
    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options)
        self.log, self.int_log = np.zeros({rows}), np.zeros({rows}, np.int64)
        self.row_log = np.zeros(({rows}, 4))
        self.table, self.vector = np.linspace(-2, 3, 24).reshape(6, 4), np.linspace(-1, 2, 4)
        self.wide, self.counts = np.sin(np.arange(150)), np.arange(4)
        self.cube = np.cos(np.arange(72.0)).reshape(3, 6, 4)
        self.sheet = np.tan(np.arange(500.0)).reshape(10, 50)
        self.noted, self.count, self.big, self.drift = 0, 0, 1, 0
        self.level, self.switch = 0.5, False
{attributes}
    def slot(self):
        self.noted += 1
        return self.noted % {rows}

    def learn(self, state, action, reward, next_state, terminated):
        target = reward if terminated else reward + self.gamma * self.max_value(next_state)
        self.move_toward(state, action, target)

    def finish(self, last_state, terminated):
        # Record the scratch tables and refill them, so that one NaN does not hide all that follows.
        for a in range(4):
            self.log[self.slot()] = self.vector[a]
            self.vector[a] = self.q[last_state, a] + 0.3 * a
            for s in range(6):
                self.log[self.slot()] = self.table[s, a]
                self.table[s, a] = self.q[s, a] + 0.1 * (s - a)


class Rule(Base):
{methods}
"""

STEP = "state, action, reward, next_state, terminated"
LOCALS = "value, number, mixed = reward, state, 0"
UPDATES = {
    "self.move_toward(state, action, reward + 0.9 * self.max_value(next_state))": 0.65,
    f"super().learn({STEP})": 0.3,
    f"Base.learn(self, {STEP})": 0.05,
}
NOTES = {
    "note": "self.log[self.slot()] = {}",
    # A large prime, so that every bit of a long integer counts.
    "note_int": "self.int_log[self.slot()] = ({}) % (2**61 - 1)",
    "note_row": "self.row_log[self.slot()] = {}",
}
FIRST_VALUES = {"float": "0.0", "int": "0", "any": "0"}
HOLE = re.compile(r"\{(\w+|[^{}]*\|[^{}]*)\}")
BLOCK = re.compile(r"( *)\{(block|loop|risk)((?: \w=\w+)*)\}")


@dataclass(frozen=True)
class Scope:
    names: tuple = (("F", "value"), ("I", "number"), ("X", "mixed"))
    depth: int = 0
    in_loop: bool = False
    result: str = ""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.extreme = self.chance(EXTREME_SHARE)
        self.fresh = 0

    def chance(self, probability):
        return self.random.random() < probability

    def expression(self, kind, scope, depth):
        names = [name for its_kind, name in scope.names if its_kind == kind]
        is_index = kind in "KSAPQ"
        if self.extreme and kind in EXTREMES and self.chance(0.12):
            choices = EXTREMES[kind]
        elif kind in BRANCHES and depth > 0 and self.chance(0.2 if is_index else 0.75):
            choices = BRANCHES[kind]
        elif names and self.chance(0.3):
            return names[-1] if self.chance(0.6) else self.random.choice(names)
        else:
            choices = LEAVES[kind]
        return self.filled(self.random.choice(choices), scope, depth - 1)

    def filled(self, template, scope, depth):
        def fill(match):
            if "|" in match[1]:
                return self.random.choice(match[1].split("|"))
            if match[1] == "result":
                return scope.result
            return self.expression(match[1], scope, depth)

        return HOLE.sub(fill, template)

    def statement(self, choices, scope):
        self.fresh += 1
        lines = []
        for line in self.random.choice(choices).replace("$", str(self.fresh)).splitlines():
            if match := BLOCK.fullmatch(line):
                lines += [match[1] + inner for inner in self.nested(match[2], match[3], scope)]
            else:
                lines.append(logged(self.filled(line, scope, self.random.choice((1, 2, 2, 3)))))
        return lines

    def nested(self, kind, bindings, scope):
        if kind == "risk":
            return self.statement(RISKS, scope)
        bound = tuple(tuple(binding.split("=")) for binding in bindings.split())
        inner = replace(
            scope,
            names=scope.names + bound,
            depth=scope.depth + 1,
            in_loop=scope.in_loop or kind == "loop",
        )
        notes = [logged(f"note {name}") for its_kind, name in bound if its_kind != "R"]
        return notes + self.block(inner, self.random.randint(1, 2))

    def block(self, scope, length):
        lines = []
        for _ in range(length):
            if scope.in_loop and self.chance(0.25):
                lines += self.statement(JUMPS, scope)
            nests = scope.depth < DEEPEST_BLOCK and self.chance(0.35 / (1 + scope.depth))
            lines += self.statement(COMPOUNDS if nests else STATEMENTS, scope)
        return lines

    def helper_method(self):
        scope = Scope(result=" mixed")
        body = [LOCALS, *self.block(scope, 2), self.filled("return {F} * scale", scope, 2)]
        return [f"def extra(self, {STEP}, scale=2):", *indented(body)]

    def learn_method(self, calls_helper):
        scope = Scope()
        pieces = [self.block(scope, 1) for _ in range(self.random.randint(2, 5))]
        occasional = [
            (ERRORS, 0.55),
            (RISKS, 0.04),
            (REFUSED, REFUSED_SHARE),
            ([f"note self.extra({STEP}{{|, 0.5|, scale=-1}})"], calls_helper),
        ]
        pieces += [self.statement(kind, scope) for kind, share in occasional if self.chance(share)]
        self.random.shuffle(pieces)
        update = self.random.choices(list(UPDATES), list(UPDATES.values()))[0]
        body = [update, LOCALS, *(line for piece in pieces for line in piece)]
        if any("self.big" in line for line in body):
            body.insert(0, self.filled("self.big += self.big // {4|5|7} + 1", scope, 0))
        return [f"def learn(self, {STEP}):", *indented(body)]


def logged(line):
    word, _, value = line.lstrip().partition(" ")
    return line[: line.index(word)] + NOTES[word].format(value) if word in NOTES else line


def indented(lines):
    return [f"    {line}" if line else "" for line in lines]


def named_in(code, definitions):
    found = []
    for definition in definitions:
        name = re.search(r"(?:def|class) (\w+)", definition)[1]
        if re.search(rf"\b{name}\b", "\n".join([code, *found])):
            found.append(definition)
    return found


def rule_source(seed):
    """A module whose class `Rule` is for a world of STATES states and ACTIONS actions."""
    writer = Writer(seed)
    has_helper = writer.chance(0.2)
    lines = [*writer.helper_method(), ""] if has_helper else []
    code = "\n".join(lines + writer.learn_method(has_helper))
    code = "\n\n".join([*named_in(code, METHODS), code])
    attributes = sorted(set(re.findall(r"self\.(float|int|any)_(\d+)", code)))
    return MODULE.format(
        rows=LOG_ROWS,
        functions="".join(f"\n{function}\n\n" for function in named_in(code, FUNCTIONS))[:-1],
        attributes="".join(
            f"        self.{kind}_{number} = {FIRST_VALUES[kind]}\n" for kind, number in attributes
        ),
        methods="\n".join(indented(code.splitlines())),
    )
