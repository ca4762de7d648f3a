# SPDX-License-Identifier: BSD-2-Clause
"""The programs of tests/workloads/fields, and the fields that their comments promise."""

import re
import subprocess
from dataclasses import dataclass

from tests.support.tool import BUILD, ROOT

SOURCES = ROOT / "tests/workloads/fields"
PROMISE = re.compile(r"/\* touches: ([^/]*?)\s\*/\nCASE [^(]*?([\w:]+)\(")
MAY_LACK = "or none"


@dataclass
class Promise:
    patterns: list[str]
    may_lack: bool

    def allows(self, label):
        """A star stands for any text, except that of a pointer."""
        expressions = (
            re.sub(r"\\\*(?!\\ via)", ".*", re.escape(pattern)) for pattern in self.patterns
        )
        return any(re.fullmatch(expression, label) for expression in expressions)


def promises(source):
    """By the last part of each function's name."""
    found = {}
    for text, function in PROMISE.findall((SOURCES / source).read_text()):
        patterns = re.sub(r"\n \* ", " ", text).split("; ")
        found[short_name(function)] = Promise(
            [pattern for pattern in patterns if pattern != MAY_LACK], MAY_LACK in patterns
        )
    return found


def short_name(symbol):
    return re.split(r"[(. ]", symbol)[0].split("::")[-1]


def label(row):
    """A row of JSON as text names it."""
    if row["type"] is None:
        return f"[{row['reason']}]"
    if row["field"] is not None:
        return f"{row['type']}.{row['field']}"
    return row["type"] + (f" via {row['via']}" if row["via"] else "")


def instructions(program, functions=None, options=()):
    """(function, instruction, label) for each instruction, without running the program."""
    command = ["llvm-objdump", "--disassemble", "--demangle", "--no-show-raw-insn", program]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = []
    for symbol, body in re.findall(r"(?m)^\w+ <(.*)>:\n((?:.+\n)*)", listing):
        if functions is None or short_name(symbol) in functions:
            lines = re.findall(r"(?m)^\s*(\w+):\s+(.*)", body)
            found += [
                (short_name(symbol), address, text) for address, text in lines if "nop" not in text
            ]
    labels = subprocess.run(
        [BUILD / "tests/live/show_fields", program, *options],
        input="".join(f"{address}\n" for _, address, _ in found),
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()
    return [(name, text, field) for (name, _, text), field in zip(found, labels, strict=True)]
