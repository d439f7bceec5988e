"""The table's format, and the C that comes out of it."""

from __future__ import annotations

import unittest

from generator.body import Body
from generator.constants import Constant
from generator.declarations import prototype
from generator.header import define
from generator.model import Row, TableError
from generator.table import check_names, parse_chapter, parse_kinds

KINDS = parse_kinds("""
int      int
count    int           MPI_Count  int64_t           take_count
data     const void *  -          struct buffer     take_data
comm     MPI_Comm      -          struct comm *     take_comm     give_comm     comm
hints    MPI_Info      -          struct info *     take_hints
request  MPI_Request   -          struct request *  take_request  give_request  request
""")


def row(text: str) -> Row:
    return parse_chapter("test", text, KINDS).rows[0]


def body(text: str) -> str:
    return "\n".join(Body(row(text)).lines())


class FormsTest(unittest.TestCase):
    def test_a_collective_row_has_six_forms(self) -> None:
        forms = row("MPI_Bcast(buffer: out data, count, comm) collective large").forms
        self.assertEqual(
            [form.name.removeprefix("MPI_") for form in forms],
            ["Bcast", "Bcast_c", "Ibcast", "Ibcast_c", "Bcast_init", "Bcast_init_c"],
        )
        self.assertEqual(
            prototype("int", "f", forms[-1]),
            "int f(void *buffer, MPI_Count count, MPI_Comm comm, MPI_Info info, "
            "MPI_Request *request)",
        )

    def test_phrases_and_continued_lines(self) -> None:
        text = "phrase both(n: int,  # a comment\n    sizes: count[n])\nMPI_F(...both, out comm)"
        self.assertEqual(
            prototype("int", "f", row(text).forms[0]),
            "int f(int n, const int *sizes, MPI_Comm *comm)",
        )


class BodyTest(unittest.TestCase):
    def test_the_owner_is_checked_first_and_a_dependency_before_its_user(self) -> None:
        code = body("MPI_F(buf: data(count), count, comm)\n    try f(buf, comm->size)")
        positions = [code.index(call) for call in ("take_comm", "take_count", "take_data")]
        self.assertEqual(positions, sorted(positions))
        self.assertIn("outcome = f(buf_, comm_->size);", code)
        self.assertIn("raise_on_comm(function, outcome, comm_)", code)

    def test_an_argument_that_is_passed_on_untouched_is_not_checked(self) -> None:
        code = body("MPI_F(buf: data($count), count, request)\n    try f(buf, @request)")
        self.assertIn('take_data("buf", buf, "count", count, &buf_)', code)
        self.assertNotIn("take_count", code)
        self.assertNotIn("take_request", code)

    def test_a_freed_handle_is_cleared_only_on_success(self) -> None:
        code = body("MPI_F(freed comm)\n    try f(comm)")
        self.assertRegex(code, r"if \(!outcome\)\s+give_comm\(comm, NULL\);")


class MistakesTest(unittest.TestCase):
    def test_mistakes_are_named(self) -> None:
        cases = {
            "\nMPI_F(x: nothing)": "test.table:2: unknown kind nothing",
            "MPI_F(comm)": "MPI_F has no steps",
            "MPI_F() quick": "unknown option quick",
            "MPI_F(...missing)": "neither a parameter nor a known phrase",
            "MPI_F(comm": "line 1 is never closed",
            "MPI_F()\n    try f(@x)": "MPI_F has no parameter x",
        }
        for text, message in cases.items():
            with self.subTest(text), self.assertRaisesRegex(TableError, message):
                body(text)

    def test_names_must_be_unique(self) -> None:
        with self.assertRaisesRegex(TableError, "MPI_F_c is defined twice"):
            check_names([parse_chapter("test", "MPI_F() large\nMPI_F_c()", KINDS)])


class ConstantsTest(unittest.TestCase):
    def test_each_sort_of_value(self) -> None:
        cases = {
            Constant("A", "int", "-1"): "#define A (-1)",
            Constant("A", "MPI_Op", "0x21"): "#define A ((MPI_Op)0x21)",
            Constant("A", "MPI_Op", "&sum", "2048"): "#define A ((MPI_Op)(void *)&sum)",
            Constant("A", "int*", "*A"): "extern int *const A;",
        }
        for constant, definition in cases.items():
            self.assertEqual(define(constant), definition)
