"""Uses the database at the URL given through psqlODBC, and prints what it sees."""

import datetime
import decimal
import sys
import urllib.parse

import pyodbc  # type: ignore[import]


def connect(url: str, options: str = "") -> pyodbc.Connection:
    parts = urllib.parse.urlsplit(url)
    return pyodbc.connect(
        f"Driver=PostgreSQL Unicode;Server={parts.hostname};Port={parts.port};Database={parts.path[1:]};"
        f"Uid={parts.username};Pwd={parts.password or ''};{options}"
    )


def metadata(cursor: pyodbc.Cursor) -> None:
    # The first field of each is the database's name, and the last few of a column are OIDs.
    print("tables", [row[1:4] for row in cursor.tables(schema="public")])
    for row in cursor.columns(table="sales"):
        print("column", row[1:18])
    print("primary key", [row[1:] for row in cursor.primaryKeys("sales")])
    print("foreign keys", sorted((*row[1:4], *row[5:]) for row in cursor.foreignKeys(foreignTable="sales")))
    print("indexes", [(row[3], row[5], row[8]) for row in cursor.statistics("sales")])
    print("row identity", [row[1] for row in cursor.rowIdColumns("product") if row[1] != "ctid"])
    print("types", len(cursor.getTypeInfo().fetchall()))


def queries(cursor: pyodbc.Cursor) -> None:
    cursor.execute("SELECT * FROM sales WHERE price > ? AND returned = ? ORDER BY id", decimal.Decimal("190.5"), False)
    print("description", [(column[0], *column[3:]) for column in cursor.description])
    print("rows", cursor.fetchall())
    try:
        cursor.execute("SELECT nothing FROM sales")
    except pyodbc.Error as error:
        print("error", error.args[0])
    cursor.execute("SELECT {fn UCASE(name)} FROM store WHERE city = ? AND opened_on > {d '2000-01-01'}", "São Paulo")
    print("after the error", cursor.fetchall())
    print("many", sum(row[0] for row in cursor.execute("SELECT id FROM sales")))
    cursor.execute("SET cubist.pushdown = off")
    for month in range(1, 9):
        cursor.execute("SELECT channel, sum(price) FROM sales WHERE sold_on >= ? GROUP BY 1 ORDER BY 1", datetime.date(2024, month, 1))
        print("hit", cursor.fetchall())
    cursor.commit()


def main(url: str) -> None:
    metadata(connect(url).cursor())
    for options in ("", "UseDeclareFetch=1;Fetch=50", "UseServerSidePrepare=0"):
        queries(connect(url, options).cursor())


main(sys.argv[1])
