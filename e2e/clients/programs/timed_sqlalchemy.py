"""Times what Superset does through SQLAlchemy, for the benchmarks. It prints seconds, then a digest of what it saw.

Usage: timed_sqlalchemy.py chart URL SQL | reflect URL
"""

import hashlib
import statistics
import sys
import time
from collections.abc import Callable

import sqlalchemy


def new_engine(url: str) -> sqlalchemy.engine.Engine:
    return sqlalchemy.create_engine(url.replace("postgres://", "postgresql://", 1), poolclass=sqlalchemy.pool.NullPool)


def chart(url: str, sql: str) -> object:
    """An engine is made for each chart, and so asks its opening questions each time."""
    with new_engine(url).begin() as connection:
        connection.exec_driver_sql('SET search_path = "public"')
        return connection.exec_driver_sql(sql).fetchall()


def reflect(url: str) -> object:
    with new_engine(url).connect() as connection:
        inspector = sqlalchemy.inspect(connection)
        return [
            (
                inspector.get_columns(table),
                inspector.get_pk_constraint(table),
                inspector.get_foreign_keys(table),
                inspector.get_indexes(table),
                inspector.get_table_comment(table),
            )
            for table in sorted(inspector.get_table_names())
        ]


def report(runs: int, work: Callable[[], object]) -> None:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        seen = work()
        times.append(time.perf_counter() - start)
    print(statistics.median(times), hashlib.sha256(repr(seen).encode()).hexdigest())


if sys.argv[1] == "chart":
    report(200, lambda: chart(sys.argv[2], sys.argv[3]))
else:
    report(1, lambda: reflect(sys.argv[2]))
