#!/usr/bin/env python3
"""Runs random windows, grouping sets, set operations and aggregates, and compares their answers.

    tools/sandbox test/differential/analytics.py --seed 7 --queries 20000 --features --why

It has the tables, options and report of joins.py. The queries are made in analytic/.
"""

import sys

from analytic.aggregates import FUNCTIONS
from analytic.queries import any_query
from analytic.rows import ColumnScope
from join_tables import Table
from joins import JoinJob, main
from query import Query
from scope import Scope
from session import Session

MIN_WHOLE = 0.85  # of the queries that raise no error and scan a cached table


class AnalyticJob(JoinJob):
    name = "analytics"
    scope_type = ColumnScope

    def run_round(self, session: Session, number: int) -> None:
        self.execute(session, *FUNCTIONS)
        super().run_round(session, number)

    def change(self, table: Table) -> str:
        """New rows get new ids, since the ids break ties."""
        statement = table.change()
        if not statement.startswith("INSERT"):
            return statement
        first, count = table.rows + 1, table.random.choice((1, 3, 70, 300))
        table.rows += count
        return table.insert(first, count)[0]

    def make_query(self, scope: Scope) -> tuple[Query, int]:
        query = any_query(scope)
        return query, max(source.rows for source in scope.sources)


if __name__ == "__main__":
    sys.exit(main(AnalyticJob, __doc__, MIN_WHOLE))
